//! A form's fields as uses of its data's members: where they are added, and where they are fetched again.

mod rename;

use source::{Change, FileRange, Refusable};
use syntax::value::{Derivation, Node};

use crate::app::{LinkKind, short_name};
use crate::conventions::fields::{Reader, Role, follow_form_name};
use crate::conventions::shared::rename::RenamedClass;
use crate::conventions::shared::types::{
    Access, Child, Form, Invoked, Type, invocations, invocations_in, is_own_builder, upper_first,
};
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

pub const FORM_FIELD: LinkKind = LinkKind::new("form field");
const FIELD: Role = Role { label: FORM_FIELD, access: Access::Path, mistake: Some("unknown form field") };
const OPTION: Role = Role { label: LinkKind::new("form option"), ..FIELD };
const CHILD: Role = Role { label: LinkKind::new("form child"), access: Access::Path, mistake: None };
/// Of `EntityType`. Each can be a property path into its `class`.
const CHOICE_OPTIONS: [&str; 4] = ["choice_label", "choice_name", "choice_value", "group_by"];
/// What Twig reads from a form's view itself.
const VIEW_MEMBERS: [&str; 8] =
    ["_token", "children", "count", "isRendered", "parent", "rendered", "setRendered", "vars"];

pub struct FormTypes;

impl Convention for FormTypes {
    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_forms();
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV) {
            if let Some(found) = class.in_application(app) {
                follow_form_name(app, &found, &class.new, &mut change);
            }
        }
        Ok(change)
    }
}

impl Reader<'_, '_> {
    pub fn read_forms(&mut self) {
        let types = self.types;
        for (owner, children) in &types.forms.children {
            let form_types = types.forms_using(owner);
            let data = self.data_of_forms(form_types.iter().cloned().map(Form::OfType));
            let is_declared = types.data_class(owner).is_some_and(|class| class.text().is_some());
            for child in children {
                self.read_child(child, &data, is_declared);
                let place = FileRange::at(child.call.file, child.name.span);
                let names = form_types.iter().filter_map(|form_type| self.block_prefix(form_type));
                let names: Vec<_> = names.map(|name| (place.clone(), name)).collect();
                self.fields.form_names.extend(names);
            }
        }
        for child in types.forms.other_children.iter().filter(|child| child.name.text().is_some()) {
            let forms = types.of_php(child.call.receiver).forms;
            if !forms.is_empty() {
                self.read_child(child, &self.data_of_forms(forms), true);
                self.fields.form_names.push((FileRange::at(child.call.file, child.name.span), "form".to_owned()));
            } else if child.form_type.text().is_some_and(|class| class.ends_with("Type")) {
                self.read_child(child, &Type::unknown(), false);
            }
        }
        for call in invocations(self.app).filter(|call| call.name == "setDefaults") {
            self.read_error_mapping(call.file, call.owner, call.arguments.at(0).get("error_mapping"));
        }
        for call in invocations(self.app).filter(|call| matches!(call.name, "get" | "has" | "remove")) {
            let name = self.app.evaluate(if call.arguments.is_array() { call.arguments.at(0) } else { call.arguments });
            if name.text().is_none() {
                continue;
            }
            let mut receiver = types.of_php(call.receiver);
            if receiver.forms.is_empty() && is_own_builder(call.receiver) {
                receiver = types
                    .forms_using(call.owner)
                    .into_iter()
                    .map(|form_type| Type::form(Form::OfType(form_type)))
                    .collect();
                receiver.forms.retain(
                    |form| matches!(form, Form::OfType(class) if types.classes.member(class, "buildForm").is_some()),
                );
                receiver.is_unknown = receiver.forms.is_empty();
            }
            let is_form = !receiver.forms.is_empty()
                || is_own_builder(call.receiver)
                || call.receiver.variable_name() == Some("$form");
            if is_form {
                let is_asked = |other: &Invoked<'_>| other.name == "has" && other.arguments.at(0).text() == name.text();
                let file = self.app.files.get(call.file);
                let is_guarded = file.is_some_and(|file| invocations_in(&file).any(|other| is_asked(&other)));
                self.read_child_use(
                    call.file,
                    &name,
                    &receiver,
                    call.name == "get" && call.arguments.is_array() && !is_guarded,
                );
            } else if name.text().is_some_and(|name| types.form_child(call.owner, name).is_some()) {
                // A listener's submitted data has the fields' names as keys.
                self.add(call.file, &name, &Type::unknown(), CHILD);
            }
        }
    }

    /// From a violation's path in the data to a child of the form.
    fn read_error_mapping(&mut self, file: &str, form_type: &str, mapping: &Node) {
        for item in mapping.items() {
            let form = Form::OfType(form_type.to_owned());
            if let Some(path) = &item.key {
                self.add_path(file, path, &self.types.form_data(&form), OPTION.optional());
            }
            self.read_child_use(file, &item.node, &Type::form(form), false);
        }
    }

    fn data_of_forms(&self, forms: impl IntoIterator<Item = Form>) -> Type {
        let each: Vec<Type> = forms.into_iter().map(|form| self.types.form_data(&form)).collect();
        // A type that is only there to be built on has no data of its own.
        let known: Type = each.iter().filter(|data| !data.objects.is_empty()).cloned().collect();
        if known.exists() {
            known
        } else if each.is_empty() {
            Type::unknown()
        } else {
            each.into_iter().collect()
        }
    }

    fn read_child(&mut self, child: &Child<'_>, data: &Type, is_declared: bool) {
        let file = child.call.file;
        // Another type can be unmapped by default, and a listener can add to another form than its type's.
        let is_standard =
            child.form_type.is_null() || child.form_type.text().is_some_and(|class| class.starts_with("Symfony\\"));
        let has_plain_options = child.options.is_null()
            || (child.options.is_array() && child.options.items().iter().all(|item| item.name().is_some()));
        let is_required = is_declared
            && is_standard
            && has_plain_options
            && child.option("mapped").is_null()
            && is_in_build_form(child)
            && !self.types.forms.reworked.contains(child.call.owner);
        let receiver = if child.maps_by_name() { data } else { &Type::plain() };
        if let Some(found) = self.add(file, &child.name, receiver, FIELD.required_if(is_required)) {
            found.is_open |= found.receivers.is_empty()
                && child.maps_by_name()
                && !is_in_build_form(child)
                && !data.is_array()
                && !data.objects.is_empty();
        }
        if child.option("label").is_null() {
            self.fields
                .unlabelled
                .extend(child.name.text().map(|name| (FileRange::at(file, child.name.span), name.to_owned())));
        }
        if !child.option("mapped").is_false() {
            self.add_path(file, child.option("property_path"), data, OPTION.required_if(is_required));
        }
        let choices = self.app.evaluate(child.option("class")).text().map_or(Type::unknown(), Type::object);
        for key in CHOICE_OPTIONS {
            self.add_path(file, child.option(key), &choices, OPTION.required_if(is_standard));
        }
    }

    /// `form.title`, or `$form->get('title')`.
    pub fn read_child_use(&mut self, file: &str, word: &Node, receiver: &Type, is_required: bool) {
        let Some(name) = word.text().filter(|name| !VIEW_MEMBERS.contains(name)) else { return };
        let is_mapped = |form: &&Form| match form {
            Form::OfType(form_type) => self.types.form_child(form_type, name).is_none_or(Child::maps_by_name),
            Form::OfData(_) => {
                let mut namesakes =
                    self.types.forms.other_children.iter().filter(|child| child.name.text() == Some(name));
                namesakes.all(Child::maps_by_name)
            }
        };
        let mapped: Vec<Form> = receiver.forms.iter().filter(is_mapped).cloned().collect();
        let has_unmapped = mapped.len() < receiver.forms.len();
        let mut data: Type = mapped.iter().map(|form| self.types.form_data(form)).collect();
        data.is_unknown |= receiver.is_unknown || receiver.forms.is_empty();
        data.objects.extend(receiver.objects.iter().filter(|class| !class.starts_with("Symfony\\")).cloned());
        // Which of the forms that are built in place has the other child is not known.
        data.is_unknown |= has_unmapped && receiver.forms.iter().any(|form| matches!(form, Form::OfData(_)));
        if let Some(found) = self.add(file, word, &data, CHILD) {
            found.has_other_receiver |= has_unmapped;
        }
        let is_only_form = !receiver.is_unknown && receiver.objects.is_empty() && !receiver.is_array();
        if is_required && is_only_form && receiver.forms.iter().all(|form| self.lacks_child(form, name)) {
            self.note(&FileRange::at(file, word.span), "unknown form field", name.to_owned(), true);
        }
    }

    /// Listeners and helpers can add to any form, so the name must be one that nothing adds but to another type.
    fn lacks_child(&self, form: &Form, name: &str) -> bool {
        let Form::OfType(form_type) = form else { return false };
        let (types, forms) = (self.types, &self.types.forms);
        let lineage = types.form_lineage(form_type);
        let is_in_sight = |class: &String| match self.app.class(class) {
            Some(class) if self.app.files.is_listed(&class.file) => true,
            _ => matches!(short_name(class), "AbstractType" | "BaseType" | "FormType" | "FormTypeInterface"),
        };
        let mut own = lineage.iter().filter_map(|class| forms.children.get(class.as_str())).flatten();
        let is_added_by_helper = |(owner, children): (&&str, &Vec<Child<'_>>)| {
            let is_form_type = types.classes.member(owner, "buildForm").is_some()
                && types.classes.member(owner, "getExtendedTypes").is_none();
            !is_form_type && children.iter().any(|child| child.name.text() == Some(name))
        };
        lineage.iter().all(is_in_sight)
            && own.all(|child| child.name.text().is_some_and(|added| added != name))
            && !forms.children.iter().any(is_added_by_helper)
            && !forms.other_children.iter().any(|child| child.name.text() == Some(name))
            && !invocations(self.app)
                .any(|call| call.name == "addEventSubscriber" && lineage.iter().any(|class| class == call.owner))
    }

    /// The `post` of `post[title]`.
    fn block_prefix(&self, form_type: &str) -> Option<String> {
        let own = self
            .types
            .classes
            .member(form_type, "getBlockPrefix")
            .filter(|method| self.app.files.is_listed(&method.class.file));
        if let Some(method) = own {
            return self.app.evaluate(method.returns.first()?).text().map(str::to_owned);
        }
        Some(default_block_prefix(form_type))
    }
}

/// Symfony calls the form of `BlogPostType` `blog_post`.
pub fn default_block_prefix(form_type: &str) -> String {
    let name = short_name(form_type);
    snake_case(name.strip_suffix("Type").unwrap_or(name))
}

/// As opposed to in a listener, or on a form that something else has made.
fn is_in_build_form(child: &Child<'_>) -> bool {
    let mut step = child.call.receiver;
    while let Some(Derivation::Method { receiver, name, .. }) = step.derivation() {
        if name.text() == Some("createFormBuilder") {
            return true;
        }
        step = receiver;
    }
    step.variable_name() == Some("$builder")
}

/// Symfony makes the label `Sent at` of `sentAt`.
pub fn default_label(field: &str) -> String {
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
