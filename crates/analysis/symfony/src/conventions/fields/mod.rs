//! The places that reach a class's member by a name that is not PHP's: in Twig, queries, mappings and forms.

mod likelihood;
mod references;
mod rename;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use php::Type;
pub use references::{ACCESSOR, uses_of_member};
pub use rename::field::{FieldMember, members_of};
pub use rename::form_name::follow_form_name;
pub use rename::{Follower, follow_fields};
use rustc_hash::FxHashMap;
use source::FileRange;
use syntax::value::{Derivation, Node};

use crate::app::{App, LinkKind, expressions};
use crate::conventions;
use crate::conventions::shared::types::{Access, Types};
use crate::conventions::shared::{DEFAULT_ENV, Mistake, Model};

#[derive(Default)]
pub struct Fields {
    pub uses: Vec<FieldUse>,
    pub mistakes: BTreeSet<Mistake>,
    /// Each field of a form, with the name that its form has in a request.
    pub form_names: Vec<(FileRange, String)>,
    /// The fields whose label is made from their name, each with that label.
    pub derived_labels: BTreeMap<FileRange, String>,
    /// The queries that give arrays, each with an entity whose fields are then keys.
    pub fetched_as_rows: Vec<(FileRange, String)>,
    /// The aliases that queries give to entities, each with its entity.
    pub aliases: HashSet<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct FieldUse {
    pub place: FileRange,
    /// The bytes of the place stand for the name, and for nothing else.
    pub is_written: bool,
    pub name: String,
    pub label: LinkKind,
    pub access: Access,
    /// Each class that the value can have, with the members that the name reaches in it.
    pub receivers: Vec<(String, Vec<String>)>,
    /// The value can also be an array or a dependency's object that has this name.
    pub has_other_receiver: bool,
    /// The value can also be of a type that is not known.
    pub is_open: bool,
    pub clue: Clue,
}

impl FieldUse {
    fn may_name(&self, members: &[String]) -> bool {
        let mut candidates = self.access.candidates(&self.name).into_iter().flatten();
        candidates.any(|candidate| members.iter().any(|member| member.eq_ignore_ascii_case(&candidate)))
    }
}

/// What hints at the class of a value whose type is not known.
#[derive(Debug, Clone)]
pub enum Clue {
    None,
    /// In a query.
    Alias(String),
    /// What the value is called, and what else a template reads from it.
    Value {
        name: String,
        other_attributes: Vec<String>,
    },
}

impl Fields {
    pub fn load(model: &Model<'_>) -> Self {
        let types = Types::new(model);
        let mut reader = Reader { types: &types, app: &model.app, fields: Self::default() };
        for convention in conventions::all() {
            convention.read_fields(&mut reader);
        }
        reader.fields
    }

    /// The uses whose name could reach one of these members, in whichever class.
    pub fn uses_naming<'s>(&'s self, members: &[String]) -> impl Iterator<Item = &'s FieldUse> {
        let mut known = FxHashMap::default();
        let uses = self.uses.iter();
        uses.filter(move |found| *known.entry((found.access, &found.name)).or_insert_with(|| found.may_name(members)))
    }
}

pub struct Reader<'r, 'f> {
    pub types: &'r Types<'r, 'f>,
    pub app: &'r App<'f>,
    pub fields: Fields,
}

/// What a place is to the name that it has.
#[derive(Clone, Copy)]
pub struct Role {
    pub label: LinkKind,
    pub access: Access,
    /// The kind of mistake if the name reaches nothing. `None` where that need not be one.
    pub mistake: Option<&'static str>,
}

impl Role {
    pub fn optional(self) -> Self {
        Self { mistake: None, ..self }
    }

    pub fn required_if(self, is_required: bool) -> Self {
        if is_required { self } else { self.optional() }
    }
}

impl<'f> Reader<'_, 'f> {
    /// Records each text that `names` can be as a use on `receiver`.
    pub fn add_names(&mut self, file: &str, names: &Node, receiver: &Type<'f>, role: Role) {
        for written in names.origins().into_iter().flat_map(Node::list) {
            self.add(file, &self.app.evaluate(written), receiver, role);
        }
    }

    /// `author.name`, of which each step is a use.
    pub fn add_path(&mut self, file: &str, path: &Node, receiver: &Type<'f>, role: Role) {
        let path = self.app.evaluate(path);
        let Some(text) = path.text() else { return };
        self.add_steps(file, &path, text, receiver, role);
    }

    /// `steps` is a slice of the text of `whole`.
    pub fn add_steps(&mut self, file: &str, whole: &Node, steps: &str, receiver: &Type<'f>, role: Role) {
        let mut receiver = receiver.clone();
        for step in steps.split('.') {
            if step.is_empty() || !step.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
                return;
            }
            let Some(found) = self.add(file, &whole.part(step), &receiver, role) else { return };
            let (receivers, is_open) = (found.receivers.clone(), found.is_open);
            receiver = self.types.of_reached(&receivers).open_if(is_open);
        }
    }

    /// The members in an expression such as `object.getOwner().name`. Each of `variables` holds `subject`.
    pub fn add_expression(
        &mut self,
        file: &str,
        expression: &Node,
        variables: &[&str],
        subject: &Type<'f>,
        role: Role,
    ) {
        let expression = self.app.evaluate(expression);
        let Some(text) = expression.text() else { return };
        let (mut last_end, mut last_result) = (0, Type::unknown());
        for (variable, member) in expressions::members(text) {
            let start = member.as_ptr().addr() - text.as_ptr().addr();
            let receiver = match text[last_end..start].trim_end_matches(['.', '?']) {
                _ if variables.contains(&variable) => subject.clone(),
                "" | "()" => last_result,
                _ => Type::unknown(),
            };
            last_end = start + member.len();
            let access = if text[last_end..].starts_with('(') { Access::Method } else { Access::Property };
            let found = self.add(file, &expression.part(member), &receiver, Role { access, ..role });
            let reached = found.map(|found| found.receivers.clone()).unwrap_or_default();
            last_result = self.types.of_reached(&reached);
        }
    }

    pub fn add(&mut self, file: &str, word: &Node, receiver: &Type<'f>, role: Role) -> Option<&mut FieldUse> {
        let spelled = word.spelled()?;
        let name = spelled.as_str();
        let app = self.app;
        let place = FileRange::at(file, word.span).narrowed_to(spelled);
        let mut receivers = Vec::new();
        let mut has_other_receiver = receiver.array().is_some_and(|array| array.has(name));
        let names = receiver.class_names();
        for class in &names {
            let reached = role.access.resolve(app, class, name);
            has_other_receiver |= reached.is_empty() && !app.is_family_closed(class);
            receivers.extend(reached);
        }
        let is_judged = !receiver.is_open() && !has_other_receiver && receiver.array().is_none();
        if let (Some(kind), Some(class)) = (role.mistake, names.first())
            && is_judged
            && receivers.is_empty()
        {
            // A value of a dependency's interface can be of a class that is not in sight.
            let is_exact = |class: &&str| {
                self.app.class(class).is_some_and(|found| found.is_concrete() && self.app.files.is_listed(found.path()))
                    || !app.descendants(class).is_empty()
            };
            if names.iter().all(is_exact) {
                self.note(&place, kind, format!("{class}::{name}"), true);
            }
        }
        self.fields.uses.push(FieldUse {
            is_written: FileRange::of_text(spelled).as_ref() == Some(&place),
            name: name.to_owned(),
            label: role.label,
            access: role.access,
            is_open: receiver.is_open(),
            clue: Clue::None,
            place,
            receivers,
            has_other_receiver,
        });
        self.fields.uses.last_mut()
    }

    /// Only the application's own are known not to exist.
    pub fn check_class(&mut self, file: &str, name: &Node) {
        let Some(text) = name.spelled() else { return };
        let class = text.trim_start_matches('\\');
        if self.app.is_own_class(class) && self.app.class(class).is_none() {
            self.note(&FileRange::at(file, name.span).narrowed_to(text), "missing class", class.to_owned(), true);
        }
    }

    pub fn note(&mut self, place: &FileRange, kind: &'static str, name: String, is_certain: bool) {
        let is_certain = is_certain && !self.app.is_in_tests(&place.file);
        self.fields.mistakes.insert(Mistake { place: place.clone(), kind, name, possible: !is_certain });
    }
}

/// The keys of an array, through the variables and merges that build it up.
pub fn keys_of(array: &Node) -> Vec<&Node> {
    /// An array is built up in fewer steps.
    const MAX_PARTS: usize = 100;
    let mut pending = array.origins();
    let mut parts: Vec<&Node> = Vec::new();
    while let Some(part) = pending.pop().filter(|_| parts.len() < MAX_PARTS) {
        if parts.iter().any(|earlier| std::ptr::eq(*earlier, part)) {
            continue;
        }
        parts.push(part);
        if let Some(Derivation::Merged(merged)) = part.derivation() {
            pending.extend(merged.iter().flat_map(Node::origins));
        }
    }
    parts.into_iter().flat_map(Node::items).filter_map(|item| item.key.as_ref()).collect()
}

/// The last name in an expression: of a variable, a property or an attribute.
pub fn name_of(value: &Node) -> &str {
    match value.derivation() {
        Some(Derivation::Context(name) | Derivation::Variable { name, .. } | Derivation::Property { name, .. }) => name,
        Some(Derivation::Attribute { name, .. }) => name.text().unwrap_or_default(),
        _ => "",
    }
}

impl Model<'_> {
    /// These need types. No environment changes those, so only the default one has them.
    pub fn fields(&self) -> &Fields {
        self.part(|| if self.app.env == DEFAULT_ENV { Fields::load(self) } else { Fields::default() })
    }
}
