//! A form's fields as uses of its data's members: where they are added, and where they are fetched again.

mod form_types;
mod own_builder;
mod rename;
mod types;

pub use form_types::{Child, Forms};
use own_builder::own_builder;
use php::{CallRef, ClassRef, Type, Value};
use source::{Change, File, FileRange, Refusable};
use syntax::Language;
use syntax::php::short_name;
use syntax::value::Node;
pub use types::{Form, VIEW, is_form};

use crate::app::LinkKind;
use crate::conventions::fields::{Reader, Role, follow_form_name};
use crate::conventions::shared::rename::RenamedClass;
use crate::conventions::shared::types::{Access, upper_first};
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

pub const FORM_FIELD: LinkKind = LinkKind::new("form field");
const FIELD: Role = Role { label: FORM_FIELD, access: Access::Path, mistake: Some("unknown form field") };
const OPTION: Role = Role { label: LinkKind::new("form option"), ..FIELD };
const CHILD: Role = Role { label: LinkKind::new("form child"), access: Access::Path, mistake: None };
/// Of `EntityType`. Each can be a property path into its `class`.
const CHOICE_OPTIONS: [&str; 4] = ["choice_label", "choice_name", "choice_value", "group_by"];
const WITHOUT_CHILDREN: [&str; 4] = [
    types::FORM_TYPE,
    "Symfony\\Component\\Form\\AbstractType",
    "Symfony\\Component\\Form\\Extension\\Core\\Type\\BaseType",
    "Symfony\\Component\\Form\\Extension\\Core\\Type\\FormType",
];
/// What Twig reads from a form's view itself.
const VIEW_MEMBERS: [&str; 8] =
    ["_token", "children", "count", "isRendered", "parent", "rendered", "setRendered", "vars"];

pub struct FormTypes;

impl Convention for FormTypes {
    fn type_provider(&self) -> Option<Box<dyn php::TypeProvider>> {
        Some(Box::new(types::FormProvider::new()))
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_forms();
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV) {
            if let Some(found) = class.in_application(app) {
                follow_form_name(app, found, &class.new, &mut change);
            }
        }
        Ok(change)
    }
}

impl<'f> Reader<'_, 'f> {
    pub fn read_forms(&mut self) {
        let types = self.types;
        for (owner, children) in &types.forms.children {
            let form_types = types.forms_using(owner);
            let data = self.data_of_forms(form_types.iter().cloned().map(Form::OfType));
            let is_declared = types.forms.data_class(types.resolver, owner).is_some_and(|class| class.text().is_some());
            for child in children {
                self.read_child(child, &data, is_declared, child.is_on_own_builder);
                let place = FileRange::at(&child.file, child.name.span);
                let names = form_types.iter().filter_map(|form_type| self.block_prefix(form_type));
                let names: Vec<_> = names.map(|name| (place.clone(), name)).collect();
                self.fields.form_names.extend(names);
            }
        }
        for child in types.forms.other_children.iter().filter(|child| child.name.text().is_some()) {
            let receiver = types.of_php(&child.receiver);
            let forms = Form::all_in(&receiver);
            let is_in_form_type = || receiver.is_open() && types.app.member(&child.owner, "buildForm").is_some();
            if !forms.is_empty() {
                self.read_child(child, &self.data_of_forms(forms), true, true);
                self.fields.form_names.push((FileRange::at(&child.file, child.name.span), "form".to_owned()));
            } else if child.form_type.text().is_some_and(|class| class.ends_with("Type")) || is_in_form_type() {
                self.read_child(child, &Type::unknown(), false, false);
            }
        }
        for call in self.app.method_calls(&["setDefaults"]) {
            self.read_error_mapping(call.path(), call.owner_name(), call.arguments().at(0).get("error_mapping"));
        }
        for call in self.app.method_calls(&["get", "has", "remove"]).into_iter().filter(|call| !call.is_static()) {
            let name = call.arguments().at(0);
            let is_asked = |other: CallRef<'_>| other.arguments().at(0).text() == name.text();
            let is_required = || call.name() == "get" && !CallRef::methods_in(call.file, &["has"]).any(is_asked);
            self.read_possible_child(call.file, name, || call.receiver(), is_required);
        }
        for file in self.app.files_in(Language::Php) {
            for expression in &file.php().expressions {
                if let syntax::php::Form::Subscript { array, key: Some(key) } = expression.form {
                    self.read_possible_child(file, file.node(key), || file.node(array), || false);
                }
            }
        }
    }

    /// `$receiver->get('name')` or `$receiver['name']`, where the receiver may be a form.
    fn read_possible_child(
        &mut self,
        file: &'f File,
        name: &Node,
        receiver: impl FnOnce() -> &'f Node,
        is_required: impl FnOnce() -> bool,
    ) {
        let types = self.types;
        let name = self.app.evaluate(name);
        let Some(text) = name.text() else { return };
        let written = receiver();
        let owner = ClassRef::around(file, name.span).map_or("", ClassRef::name);
        let mut receiver = types.of_php(written);
        let is_own = own_builder(self.app.php, written).is_some();
        if is_own && Form::all_in(&receiver).is_empty() {
            let mut form_types = types.forms_using(owner);
            form_types.retain(|class| types.app.member(class, "buildForm").is_some());
            receiver = form_types.iter().map(|form_type| types.form_of_type(form_type)).collect();
        }
        // Where the type is unknown, a variable's name makes the reference uncertain.
        let reads_child = is_own
            || receiver.iter().any(|value| is_form(self.app.php, value))
            || (receiver.is_open() && written.variable_name() == Some("$form"));
        if reads_child {
            self.read_child_use(&file.path, &name, &receiver, is_required());
        } else if types.forms.child(types.resolver, owner, text).is_some() {
            // A listener's submitted data has the fields' names as keys.
            self.add(&file.path, &name, &Type::unknown(), CHILD);
        }
    }

    /// From a violation's path in the data to a child of the form.
    fn read_error_mapping(&mut self, file: &str, form_type: &str, mapping: &Node) {
        for item in mapping.items() {
            let form = Form::OfType(form_type.to_owned());
            if let Some(path) = &item.key {
                self.add_path(file, path, &self.types.form_data(&form), OPTION.optional());
            }
            self.read_child_use(file, &item.node, &self.types.form_of_type(form_type), false);
        }
    }

    fn data_of_forms(&self, forms: impl IntoIterator<Item = Form>) -> Type<'f> {
        let each: Vec<Type<'f>> = forms.into_iter().map(|form| self.types.form_data(&form)).collect();
        // A type that is only there to be built on has no data of its own.
        let known: Type<'f> = each.iter().filter(|data| data.has_objects()).cloned().collect();
        if known.exists() {
            known
        } else if each.is_empty() {
            Type::unknown()
        } else {
            each.into_iter().collect()
        }
    }

    /// A child that is not added to a builder is added by a listener, or to a form that something else has made.
    fn read_child(&mut self, child: &Child, data: &Type<'f>, is_declared: bool, is_on_builder: bool) {
        let file = &child.file;
        // Another type can be unmapped by default, and a listener can add to another form than its type's.
        let is_standard =
            child.form_type.is_null() || child.form_type.text().is_some_and(|class| class.starts_with("Symfony\\"));
        let has_plain_options = child.options.is_null()
            || (child.options.is_array() && child.options.items().iter().all(|item| item.name().is_some()));
        let is_required = is_declared
            && is_standard
            && has_plain_options
            && child.option("mapped").is_null()
            && is_on_builder
            && !self.types.forms.reworked.contains(&child.owner);
        let receiver = if child.maps_by_name() { data } else { &Type::scalar() };
        if let Some(found) = self.add(file, &child.name, receiver, FIELD.required_if(is_required)) {
            found.is_open |= found.receivers.is_empty()
                && child.maps_by_name()
                && !is_on_builder
                && data.array().is_none()
                && data.has_objects();
        }
        if child.option("label").is_null() {
            let label = child.name.text().map(|name| (FileRange::at(file, child.name.span), default_label(name)));
            self.fields.derived_labels.extend(label);
        }
        if !child.option("mapped").is_false() {
            self.add_path(file, child.option("property_path"), data, OPTION.required_if(is_required));
        }
        let choices = self.types.object_in(child.option("class"));
        for key in CHOICE_OPTIONS {
            self.add_path(file, child.option(key), &choices, OPTION.required_if(is_standard));
        }
    }

    /// `form.title`, or `$form->get('title')`.
    pub fn read_child_use(&mut self, file: &str, word: &Node, receiver: &Type<'f>, is_required: bool) {
        let Some(name) = word.text().filter(|name| !VIEW_MEMBERS.contains(name)) else { return };
        let is_mapped = |form: &&Form| match form {
            Form::OfType(form_type) => {
                self.types.forms.child(self.types.resolver, form_type, name).is_none_or(Child::maps_by_name)
            }
            Form::OfData(_) => {
                let mut namesakes =
                    self.types.forms.other_children.iter().filter(|child| child.name.text() == Some(name));
                namesakes.all(Child::maps_by_name)
            }
        };
        let forms = Form::all_in(receiver);
        let mapped: Vec<&Form> = forms.iter().filter(is_mapped).collect();
        let has_unmapped = mapped.len() < forms.len();
        let is_symfonys = |value: &Value<'f>| value.class_names().iter().all(|class| class.starts_with("Symfony\\"));
        let others = receiver.filter(|value| !is_symfonys(value));
        let data: Type<'f> = mapped.iter().map(|form| self.types.form_data(form)).chain([others]).collect();
        // Which of the forms that are built in place has the other child is not known.
        let is_ambiguous = has_unmapped && forms.iter().any(|form| matches!(form, Form::OfData(_)));
        let has_unknown_form = receiver.iter().any(|value| is_form(self.app.php, value) && Form::of(value).is_none());
        let data = data.open_if(receiver.is_open() || forms.is_empty() || is_ambiguous || has_unknown_form);
        if let Some(found) = self.add(file, word, &data, CHILD) {
            found.has_other_receiver |= has_unmapped;
        }
        let is_only_form =
            !forms.is_empty() && receiver.iter().all(|value| *value == Value::Scalar || Form::of(value).is_some());
        if is_required && is_only_form && forms.iter().all(|form| self.lacks_child(form, name)) {
            self.note(&FileRange::at(file, word.span), "unknown form field", name.to_owned(), true);
        }
    }

    /// Listeners and helpers can add to any form, so the name must be one that nothing adds but to another type.
    fn lacks_child(&self, form: &Form, name: &str) -> bool {
        let Form::OfType(form_type) = form else { return false };
        let (types, forms) = (self.types, &self.types.forms);
        let lineage = forms.lineage(types.resolver, form_type);
        let is_in_sight = |class: &String| match self.app.class(class) {
            Some(class) if class.is_own() => true,
            _ => WITHOUT_CHILDREN.contains(&class.as_str()),
        };
        let mut own = lineage.iter().filter_map(|class| forms.children.get(class.as_str())).flatten();
        let is_added_by_helper = |(owner, children): (&String, &Vec<Child>)| {
            let is_form_type =
                types.app.member(owner, "buildForm").is_some() && types.app.member(owner, "getExtendedTypes").is_none();
            !is_form_type && children.iter().any(|child| child.name.text() == Some(name))
        };
        lineage.iter().all(is_in_sight)
            && own.all(|child| child.name.text().is_some_and(|added| added != name))
            && !forms.children.iter().any(is_added_by_helper)
            && !forms.other_children.iter().any(|child| child.name.text() == Some(name))
            && !self
                .app
                .method_calls(&["addEventSubscriber"])
                .into_iter()
                .any(|call| lineage.iter().any(|class| class == call.owner_name()))
    }

    /// The `post` of `post[title]`.
    fn block_prefix(&self, form_type: &str) -> Option<String> {
        let own = self.app.member(form_type, "getBlockPrefix").filter(|method| method.class.is_own());
        if let Some(method) = own {
            return self.app.evaluate(method.returns().next()?).text().map(str::to_owned);
        }
        Some(default_block_prefix(form_type))
    }
}

/// Symfony calls the form of `BlogPostType` `blog_post`.
pub fn default_block_prefix(form_type: &str) -> String {
    let name = short_name(form_type);
    snake_case(name.strip_suffix("Type").unwrap_or(name))
}

/// Symfony makes the label `Sent at` of `sentAt`.
fn default_label(field: &str) -> String {
    upper_first(&snake_case(field).replace('_', " "))
}

pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut follows_lower = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower {
            snake.push('_');
        }
        follows_lower = letter.is_lowercase() || letter.is_ascii_digit();
        snake.extend(letter.to_lowercase());
    }
    snake
}
