//! The types of forms, of their children and of their data. Symfony need not be installed.
//!
//! A form, its builder and its view each carry the generic `FormTypeInterface<Data, FormType>`, with one of the two known.

use php::{Generic, Invocation, Type, TypeProvider, Value};
use syntax::php::MemberKind;

use super::WITHOUT_CHILDREN;
use super::form_types::Forms;
use crate::conventions::shared::types::{PerApplication, Resolver};

pub const FORM: &str = "Symfony\\Component\\Form\\FormInterface";
pub const BUILDER: &str = "Symfony\\Component\\Form\\FormBuilderInterface";
pub const VIEW: &str = "Symfony\\Component\\Form\\FormView";
pub const FORM_TYPE: &str = "Symfony\\Component\\Form\\FormTypeInterface";
/// Each file that makes a form or declares a form type has one of these.
const WORDS: [&str; 7] = [
    "FormBuilderInterface",
    "FormEvent",
    "FormFactoryInterface",
    "createForm",
    "data_class",
    "getExtendedTypes",
    "getParent",
];

/// A form, its builder or its view.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    OfType(String),
    /// It is built in place for an object of this class.
    OfData(String),
}

impl Form {
    pub fn of(value: &Value<'_>) -> Option<Self> {
        let generic = value.generics().iter().find(|generic| &*generic.class == FORM_TYPE)?;
        let [data, form_type] = &generic.arguments[..] else { return None };
        let name = |argument: &Type<'_>| argument.class_names().first().map(|name| (*name).to_owned());
        name(form_type).map(Self::OfType).or_else(|| name(data).map(Self::OfData))
    }

    pub fn all_in(found: &Type<'_>) -> Vec<Self> {
        found.iter().filter_map(Self::of).collect()
    }

    /// `class` is that of a form, a builder or a view.
    pub fn as_type<'a>(&self, resolver: Resolver<'_, 'a>, class: &str) -> Type<'a> {
        let arguments = match self {
            Self::OfType(form_type) => [Type::unknown(), resolver.instance(form_type)],
            Self::OfData(data) => [resolver.instance(data), Type::unknown()],
        };
        let form = resolver.instance(class).with_generic(&Generic::new(FORM_TYPE, arguments));
        form.with_generic(&Generic::traversable(Type::unknown()))
    }
}

/// Whether it is a form or its view, of a known type or not.
pub fn is_form<'a>(php: &php::Model<'a>, value: &Value<'a>) -> bool {
    Form::of(value).is_some() || [FORM, VIEW].iter().any(|class| php.is_instance_of(value, class))
}

pub struct FormProvider {
    forms: PerApplication<Forms>,
}

impl FormProvider {
    pub fn new() -> Self {
        Self { forms: PerApplication::new(&WORDS, Forms::load) }
    }

    fn result_on<'a>(&self, form: &Form, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let resolver = Resolver::of_call(call);
        match call.name {
            "get" | "offsetGet" => {
                let class = *call.receiver.class_names().first()?;
                let name = call.argument(0, "name");
                Some(self.forms.around(resolver).type_of_child(resolver, form, name.text()?, class))
            }
            "getData" => {
                let data = self.forms.around(resolver).data(resolver, form);
                Some(data.objects().open_if(!data.iter().all(Value::is_object)))
            }
            "createView" => Some(form.as_type(resolver, VIEW)),
            "getForm" => Some(form.as_type(resolver, FORM)),
            "handleRequest" | "remove" | "submit" => Some(call.receiver.clone().into()),
            name => (name.starts_with("add") || name.starts_with("set")).then(|| call.receiver.clone().into()),
        }
    }
}

impl TypeProvider for FormProvider {
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        if let Some(form) = Form::of(call.receiver) {
            return self.result_on(&form, call);
        }
        let resolver = Resolver::of_call(call);
        let each = |classes: Type<'a>, form: fn(String) -> Form, made: &str| {
            let forms = classes.class_names().into_iter().map(|class| form(class.to_owned()).as_type(resolver, made));
            forms.collect::<Type<'a>>().open_if(classes.is_open())
        };
        let of_type = |position, made| {
            let form_types = call.class_in(position, "type").filter(|classes| classes.iter().all(can_be_made))?;
            Some(each(form_types, Form::OfType, made))
        };
        match call.name {
            "createForm" => of_type(0, FORM),
            "createNamed" => of_type(1, FORM),
            "createNamedBuilder" => of_type(1, BUILDER),
            "create" | "createBuilder"
                if call.is_declared_by_project() || !is_form_type(call, &call.class_in(0, "type")?) =>
            {
                None
            }
            "create" => of_type(0, FORM),
            "createBuilder" => of_type(0, BUILDER),
            "createFormBuilder" => {
                Some(call.argument(0, "data")).filter(Type::has_objects).map(|data| each(data, Form::OfData, BUILDER))
            }
            _ => None,
        }
    }
}

/// `class-string<FormTypeInterface>` names any form type, and so says nothing of a form's children.
fn can_be_made(form_type: &Value<'_>) -> bool {
    let is_base = |class: &&str| WITHOUT_CHILDREN.contains(class);
    form_type.classes().iter().all(|class| class.is_concrete()) && !form_type.class_names().iter().any(is_base)
}

fn is_form_type<'a>(call: &Invocation<'_, 'a>, classes: &Type<'a>) -> bool {
    let has = |class, method| !call.model.lookup(class, MemberKind::Method, method).is_empty();
    classes.iter().flat_map(Value::classes).any(|class| has(*class, "buildForm") || has(*class, "configureOptions"))
}
