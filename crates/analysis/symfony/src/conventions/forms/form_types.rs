//! Form types: the class of their data, their parents, and the fields that they add.

use std::collections::{BTreeSet, HashMap, HashSet};

use php::{CallRef, Generic, Type};
use syntax::value::{Derivation, NULL, Node};

use super::own_builder::{OwnBuilder, own_builder};
use super::types::{FORM, Form};
use crate::conventions::shared::types::{Resolver, Sources, Types};

const CORE_TYPES: &str = "Symfony\\Component\\Form\\Extension\\Core\\Type\\";
const BUTTONS: [&str; 3] = ["ButtonType", "ResetType", "SubmitType"];
#[rustfmt::skip]
const FORM_METHODS: &[&str] = &[
    "add", "create", "createForm", "createNamed", "remove", "setDataMapper", "setDefault", "setDefaults", "setMapped",
    "setPropertyPath",
];

/// One call of `add`.
pub struct Child {
    pub file: String,
    pub owner: String,
    pub function: u32,
    pub receiver: Node,
    /// Whether it is added to the builder that its form type gets, and not by a listener.
    pub is_on_own_builder: bool,
    pub name: Node,
    pub form_type: Node,
    pub options: Node,
}

impl Child {
    pub fn option(&self, key: &str) -> &Node {
        option_in(&self.options, key, 0)
    }

    /// Whether its name is a property path into its form's data.
    pub fn maps_by_name(&self) -> bool {
        let is_button = self
            .form_type
            .text()
            .and_then(|class| class.strip_prefix(CORE_TYPES))
            .is_some_and(|name| BUTTONS.contains(&name));
        let has_other_way = ["property_path", "getter"].iter().any(|key| !self.option(key).is_null());
        !is_button && !has_other_way && !self.option("mapped").is_false() && !self.option("inherit_data").is_true()
    }
}

/// In any of the arrays that `options` is made of.
fn option_in<'n>(options: &'n Node, key: &str, depth: usize) -> &'n Node {
    const MAX_DEPTH: usize = 3;
    let in_part = |part: &'n Node| match part.derivation() {
        Some(Derivation::Merged(parts)) if depth < MAX_DEPTH => parts
            .iter()
            .rev()
            .map(|part| option_in(part, key, depth + 1))
            .find(|option| !option.is_null())
            .unwrap_or(&NULL),
        _ => part.get(key),
    };
    options.origins().into_iter().map(in_part).find(|option| !option.is_null()).unwrap_or(&NULL)
}

#[derive(Default)]
pub struct Forms {
    data_classes: HashMap<String, Node>,
    /// By the class or trait whose code adds them to its own builder.
    pub children: HashMap<String, Vec<Child>>,
    /// The types whose own code maps their fields to their data.
    pub with_mappers: HashSet<String>,
    /// Those that change or remove a field after adding it.
    pub reworked: HashSet<String>,
    /// Each `data_class` that is given where a form of the type is made.
    other_data_classes: HashMap<String, Vec<Node>>,
    /// Those that are added to any other form.
    pub other_children: Vec<Child>,
    /// By a form type, what `createForm` is given as its data.
    created_with: HashMap<String, Vec<Node>>,
    /// By a class, what its `getParent` gives.
    parents: HashMap<String, Vec<String>>,
    /// By a form type, those that name it in `getParent`, and in `getExtendedTypes`.
    derived: HashMap<String, Vec<String>>,
    extensions: HashMap<String, Vec<String>>,
}

impl Forms {
    pub fn load(sources: &Sources<'_, '_>) -> Self {
        let mut forms = Self::default();
        for call in sources.calls(FORM_METHODS) {
            let arguments = call.arguments();
            match call.name() {
                "setDefaults" if arguments.at(0).entries().any(|(key, _)| key == "data_class") => {
                    forms
                        .data_classes
                        .insert(call.owner_name().to_owned(), sources.evaluate(arguments.at(0).get("data_class")));
                }
                "setDefault" if arguments.at(0).text() == Some("data_class") => {
                    forms.data_classes.insert(call.owner_name().to_owned(), sources.evaluate(arguments.at(1)));
                }
                "createForm" | "create" if arguments.at(0).text().is_some_and(|text| text.contains('\\')) => {
                    forms.add_creation(sources, call, arguments.at(0), arguments.argument(1, "data"));
                }
                "remove" | "setMapped" | "setPropertyPath" => _ = forms.reworked.insert(call.owner_name().to_owned()),
                "setDataMapper" => _ = forms.with_mappers.insert(call.owner_name().to_owned()),
                "createNamed" => forms.add_creation(sources, call, arguments.at(1), arguments.argument(2, "data")),
                "add" | "create" => forms.add_child(sources, call),
                _ => {}
            }
        }
        for class in sources.classes() {
            for (method, relatives) in [("getParent", &mut forms.derived), ("getExtendedTypes", &mut forms.extensions)]
            {
                for relative in
                    class.member(method).into_iter().flat_map(|method| method.returns()).flat_map(Node::texts)
                {
                    relatives.entry(relative.to_owned()).or_default().push(class.name().to_owned());
                }
            }
        }
        for (parent, derived) in &forms.derived {
            for class in derived {
                forms.parents.entry(class.clone()).or_default().push(parent.clone());
            }
        }
        forms
    }

    fn add_creation(&mut self, sources: &Sources<'_, '_>, call: CallRef<'_>, form_type: &Node, data: &Node) {
        if let Some(form_type) = form_type.text().filter(|_| !sources.is_in_tests(call.path())) {
            let options = call.arguments().list().into_iter().skip(2).flat_map(Node::origins).flat_map(Node::entries);
            let data_classes =
                options.filter(|(key, _)| *key == "data_class").map(|(_, class)| sources.evaluate(class));
            self.other_data_classes.entry(form_type.to_owned()).or_default().extend(data_classes);
            self.created_with.entry(form_type.to_owned()).or_default().push(data.clone());
        }
    }

    fn add_child(&mut self, sources: &Sources<'_, '_>, call: CallRef<'_>) {
        let arguments = call.arguments();
        let name = sources.evaluate(arguments.argument(0, "child"));
        let name = match name.origins()[..] {
            [only] => sources.evaluate(only),
            _ => name,
        };
        let form_type = sources.evaluate(arguments.argument(1, "type"));
        let own = own_builder(sources.php, call.receiver());
        let child = Child {
            file: call.path().to_owned(),
            owner: call.owner_name().to_owned(),
            function: call.function(),
            receiver: call.receiver().clone(),
            is_on_own_builder: own == Some(OwnBuilder::Builder),
            name,
            form_type,
            options: arguments.argument(2, "options").clone(),
        };
        if own.is_some() {
            self.children.entry(child.owner.clone()).or_default().push(child);
        } else if call.name() == "add" {
            self.other_children.push(child);
        }
    }

    fn has(&self, class: &str) -> bool {
        self.children.contains_key(class) || self.data_classes.contains_key(class)
    }

    /// The type, and all that it takes fields and options from: in PHP, and through `getParent`.
    pub fn lineage(&self, resolver: Resolver<'_, '_>, form_type: &str) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        let mut pending = vec![form_type];
        while let Some(next) = pending.pop().filter(|next| !found.iter().any(|known| known == next)) {
            let lineage = resolver.lineage(next);
            pending.extend(
                lineage.iter().find_map(|class| self.parents.get(class)).into_iter().flatten().map(String::as_str),
            );
            found.extend(lineage);
            found.extend(self.extensions.get(next).into_iter().flatten().cloned());
        }
        found
    }

    /// What its option `data_class` says.
    pub fn data_class(&self, resolver: Resolver<'_, '_>, form_type: &str) -> Option<&Node> {
        self.lineage(resolver, form_type).iter().find_map(|class| self.data_classes.get(class))
    }

    pub fn data<'a>(&self, resolver: Resolver<'_, 'a>, form: &Form) -> Type<'a> {
        let form_type = match form {
            Form::OfData(class) => return resolver.instance(class),
            Form::OfType(form_type) => form_type,
        };
        if self.lineage(resolver, form_type).iter().any(|class| self.with_mappers.contains(class)) {
            return Type::unknown();
        }
        let data_class = self.data_class(resolver, form_type);
        if let Some(class) = data_class.filter(|class| class.text().is_some()) {
            let classes = self.other_data_classes.get(form_type).into_iter().flatten().chain([class]);
            return classes
                .map(|class| class.text().map_or_else(Type::unknown, |name| resolver.instance(name)))
                .collect();
        }
        // Symfony takes the class of the object that the form is made with.
        let Some(given) = self.created_with.get(form_type) else { return Type::unknown() };
        let data: Type<'a> = given.iter().map(|data| resolver.type_of(data)).collect();
        let is_computed = !data.has_objects() && data_class.is_some_and(|class| !class.is_null());
        data.open_if(is_computed)
    }

    pub fn child(&self, resolver: Resolver<'_, '_>, form_type: &str, name: &str) -> Option<&Child> {
        let lineage = self.lineage(resolver, form_type);
        let mut children = lineage.iter().filter_map(|class| self.children.get(class)).flatten();
        children.find(|child| child.name.text() == Some(name))
    }

    /// `class` is that of a form, a builder or a view.
    pub fn type_of_child<'a>(&self, resolver: Resolver<'_, 'a>, form: &Form, name: &str, class: &str) -> Type<'a> {
        let Form::OfType(form_type) = form else { return Type::unknown() };
        let Some(child) = self.child(resolver, form_type, name) else { return Type::unknown() };
        let own_form = |form_type: &Node| {
            let form_type = form_type.text().filter(|form_type| self.has(form_type))?;
            Some(Form::OfType(form_type.to_owned()).as_type(resolver, class))
        };
        let collection = |entry| resolver.instance(class).with_generic(&Generic::traversable(entry));
        own_form(child.option("entry_type"))
            .map(collection)
            .or(own_form(&child.form_type))
            .unwrap_or_else(Type::unknown)
    }
}

impl<'f> Types<'_, 'f> {
    /// The types whose forms get the fields that this class or trait adds.
    pub fn forms_using(&self, owner: &str) -> BTreeSet<String> {
        let extended =
            self.forms.extensions.iter().filter(|(_, extensions)| extensions.iter().any(|class| class == owner));
        let mut pending: Vec<&str> = extended.map(|(form_type, _)| form_type.as_str()).collect();
        if pending.is_empty() {
            pending.push(owner);
        }
        let mut found = BTreeSet::new();
        while let Some(next) = pending.pop() {
            if found.insert(next.to_owned()) {
                pending.extend(self.app.descendants(next));
                pending.extend(self.forms.derived.get(next).into_iter().flatten().map(String::as_str));
            }
        }
        found.retain(|class| self.app.class(class).is_none_or(|class| class.is_concrete()));
        found
    }

    pub fn form_data(&self, form: &Form) -> Type<'f> {
        self.forms.data(self.resolver, form)
    }

    pub fn form_of_type(&self, form_type: &str) -> Type<'f> {
        Form::OfType(form_type.to_owned()).as_type(self.resolver, FORM)
    }
}
