//! Form types: the class of their data, their parents, and the fields that they add.

use std::collections::{BTreeSet, HashMap, HashSet};

use syntax::value::{Derivation, Hint, NULL, Node};

use super::Types;
use super::invocations::{Invoked, invocations};
use super::value_type::{Form, Type};
use crate::app::{App, short_name};

const BUTTONS: [&str; 3] = ["ButtonType", "ResetType", "SubmitType"];

/// One call of `add`.
pub struct Child<'m> {
    pub call: Invoked<'m>,
    pub name: Node,
    pub form_type: Node,
    pub options: &'m Node,
}

impl Child<'_> {
    pub fn option(&self, key: &str) -> &Node {
        option_in(self.options, key, 0)
    }

    /// Whether its name is a property path into its form's data.
    pub fn maps_by_name(&self) -> bool {
        let is_button = self.form_type.text().is_some_and(|class| BUTTONS.contains(&short_name(class)));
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
pub struct Forms<'m> {
    data_classes: HashMap<&'m str, Node>,
    /// By the class or trait whose code adds them to its own builder.
    pub children: HashMap<&'m str, Vec<Child<'m>>>,
    /// The types whose own code maps their fields to their data.
    pub with_mappers: HashSet<&'m str>,
    /// Those that change or remove a field after adding it.
    pub reworked: HashSet<&'m str>,
    /// Each `data_class` that is given where a form of the type is made.
    other_data_classes: HashMap<String, Vec<Node>>,
    /// Those that are added to any other form.
    pub other_children: Vec<Child<'m>>,
    /// What `createForm` is given as data, and the types that say `getParent` or `getExtendedTypes` of it.
    created_with: HashMap<String, Vec<&'m Node>>,
    derived: HashMap<String, Vec<&'m str>>,
    extensions: HashMap<String, Vec<&'m str>>,
}

impl<'m> Forms<'m> {
    pub fn load(app: &'m App<'_>) -> Self {
        let mut forms = Self::default();
        for call in invocations(app) {
            let arguments = call.arguments;
            match call.name {
                "setDefaults" if arguments.at(0).entries().any(|(key, _)| key == "data_class") => {
                    forms.data_classes.insert(call.owner, app.evaluate(arguments.at(0).get("data_class")));
                }
                "setDefault" if arguments.at(0).text() == Some("data_class") => {
                    forms.data_classes.insert(call.owner, app.evaluate(arguments.at(1)));
                }
                "createForm" | "create" if arguments.at(0).text().is_some_and(|text| text.contains('\\')) => {
                    forms.add_creation(app, &call, arguments.at(0), arguments.argument(1, "data"));
                }
                "remove" | "setMapped" | "setPropertyPath" => _ = forms.reworked.insert(call.owner),
                "setDataMapper" => _ = forms.with_mappers.insert(call.owner),
                "createNamed" => forms.add_creation(app, &call, arguments.at(1), arguments.argument(2, "data")),
                "add" | "create" => forms.add_child(app, call),
                _ => {}
            }
        }
        for class in app.classes_with_links() {
            for (method, relatives) in [("getParent", &mut forms.derived), ("getExtendedTypes", &mut forms.extensions)]
            {
                for relative in
                    class.member(method).into_iter().flat_map(|method| &method.returns).flat_map(Node::texts)
                {
                    relatives.entry(relative.to_owned()).or_default().push(&class.name);
                }
            }
        }
        forms
    }

    fn add_creation(&mut self, app: &App<'_>, call: &Invoked<'m>, form_type: &Node, data: &'m Node) {
        if let Some(form_type) = form_type.text().filter(|_| !app.is_in_tests(call.file)) {
            let options = call.arguments.list().into_iter().skip(2).flat_map(Node::origins).flat_map(Node::entries);
            let data_classes = options.filter(|(key, _)| *key == "data_class").map(|(_, class)| app.evaluate(class));
            self.other_data_classes.entry(form_type.to_owned()).or_default().extend(data_classes);
            self.created_with.entry(form_type.to_owned()).or_default().push(data);
        }
    }

    fn add_child(&mut self, app: &App<'_>, call: Invoked<'m>) {
        let arguments = call.arguments;
        let name = app.evaluate(arguments.argument(0, "child"));
        let name = match name.origins()[..] {
            [only] => app.evaluate(only),
            _ => name,
        };
        let form_type = app.evaluate(arguments.argument(1, "type"));
        let child = Child { name, form_type, options: arguments.argument(2, "options"), call };
        if is_own_builder(child.call.receiver) {
            self.children.entry(child.call.owner).or_default().push(child);
        } else if child.call.name == "add" {
            self.other_children.push(child);
        }
    }

    pub fn has(&self, class: &str) -> bool {
        self.children.contains_key(class) || self.data_classes.contains_key(class)
    }
}

/// Whether it is the builder or the form that a form type's method gets, or one of its listeners.
pub fn is_own_builder(receiver: &Node) -> bool {
    let mut step = receiver;
    let mut is_named_so = false;
    loop {
        match step.derivation() {
            Some(Derivation::Variable { name, value }) => (is_named_so, step) = (name == "$builder", value),
            Some(Derivation::Property { receiver, name }) if name == "children" => step = receiver,
            Some(Derivation::Method { receiver, name, .. }) => match name.text().unwrap_or_default() {
                "getForm" | "remove" => step = receiver,
                name if name.starts_with("add") || name.starts_with("set") => step = receiver,
                _ => return false,
            },
            Some(
                Derivation::Declared(Hint::Object { class, .. })
                | Derivation::Parameter { hint: Hint::Object { class, .. }, .. },
            ) => {
                let is_builder_or_event = ["FormBuilder", "FormBuilderInterface", "FormInterface", "FormView"]
                    .contains(&short_name(class))
                    || class.ends_with("Event");
                return is_builder_or_event && class.starts_with("Symfony\\Component\\Form\\");
            }
            Some(Derivation::Parameter { hint: Hint::Unknown, .. }) => return is_named_so,
            _ => return false,
        }
    }
}

impl<'m, 'f> Types<'m, 'f> {
    /// The type, and all that it takes fields and options from: in PHP, and through `getParent`.
    pub fn form_lineage(&self, form_type: &str) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        let mut pending = vec![form_type.to_owned()];
        while let Some(next) = pending.pop().filter(|next| !found.contains(next)) {
            found.extend(self.classes.lineage(&next).names().map(str::to_owned));
            found.extend(
                self.forms.extensions.get(&next).into_iter().flatten().map(|extension| (*extension).to_owned()),
            );
            let parent = self.classes.member(&next, "getParent");
            pending.extend(parent.iter().flat_map(|method| &method.returns).flat_map(Node::texts).map(str::to_owned));
        }
        found
    }

    /// The types whose forms get the fields that this class or trait adds.
    pub fn forms_using(&self, owner: &str) -> BTreeSet<String> {
        let extended = self.forms.extensions.iter().filter(|(_, extensions)| extensions.contains(&owner));
        let mut pending: Vec<&str> = extended.map(|(form_type, _)| form_type.as_str()).collect();
        if pending.is_empty() {
            pending.push(owner);
        }
        let mut found = BTreeSet::new();
        while let Some(next) = pending.pop() {
            if found.insert(next.to_owned()) {
                pending.extend(self.classes.descendants(next));
                pending.extend(self.forms.derived.get(next).into_iter().flatten());
            }
        }
        found.retain(|class| self.app.class(class).is_none_or(|class| class.is_concrete));
        found
    }

    /// The class that `data_class` names.
    pub fn data_class(&self, form_type: &str) -> Option<&Node> {
        self.form_lineage(form_type).iter().find_map(|class| self.forms.data_classes.get(class.as_str()))
    }

    pub fn form_data(&self, form: &Form) -> Type {
        let form_type = match form {
            Form::OfData(class) => return Type::object(class),
            Form::OfType(form_type) => form_type,
        };
        if self.form_lineage(form_type).iter().any(|class| self.forms.with_mappers.contains(class.as_str())) {
            return Type::unknown();
        }
        let data_class = self.data_class(form_type);
        if let Some(class) = data_class.and_then(Node::text) {
            let others = self.forms.other_data_classes.get(form_type).into_iter().flatten();
            let others = others.map(|other| other.text().map_or(Type::unknown(), Type::object));
            return others.chain([Type::object(class.trim_start_matches('\\'))]).collect();
        }
        // Symfony takes the class of the object that the form is made with.
        match self.forms.created_with.get(form_type) {
            Some(given) => {
                let mut data: Type = given.iter().map(|data| self.of_php(data)).collect();
                data.is_unknown |= data.objects.is_empty() && data_class.is_some_and(|class| !class.is_null());
                data
            }
            None => Type::unknown(),
        }
    }

    pub fn form_child(&self, form_type: &str, name: &str) -> Option<&Child<'m>> {
        let lineage = self.form_lineage(form_type);
        let mut children = lineage.iter().filter_map(|class| self.forms.children.get(class.as_str())).flatten();
        children.find(|child| child.name.text() == Some(name))
    }

    pub fn of_form_child(&self, form: &Form, name: &str) -> Type {
        let Form::OfType(form_type) = form else { return Type::unknown() };
        let Some(child) = self.form_child(form_type, name) else { return Type::unknown() };
        let own_form = |class: &Node| {
            class.text().filter(|class| self.forms.has(class)).map(|class| Type::form(Form::OfType(class.to_owned())))
        };
        own_form(child.option("entry_type")).map(Type::list).or(own_form(&child.form_type)).unwrap_or(Type::unknown())
    }
}
