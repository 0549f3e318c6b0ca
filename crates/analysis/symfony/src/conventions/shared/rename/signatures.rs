//! The methods whose parameters change, for the conventions that pass arguments by name or by position.

use std::collections::HashMap;

use php::{ClassRef, MemberRef};
use source::{Edit, File, FileRange, Files};
use syntax::php::{Attribute, MemberForm, Parameter};
use syntax::value::Text;

use super::RenamedMember;
use crate::app::{App, CONSTRUCTOR};
use crate::conventions::routes::further_argument;

#[derive(Debug, Clone)]
pub struct ChangedSignature {
    pub file: String,
    /// It has its namespace.
    pub class: String,
    pub method: String,
    /// These are all that it has afterwards, in their order.
    pub parameters: Vec<NewParameter>,
}

/// No name has its `$`.
#[derive(Debug, Clone)]
pub enum NewParameter {
    /// `position` is the old one, and `name` the new.
    Kept {
        position: usize,
        name: String,
    },
    Added {
        name: String,
        class: Option<String>,
        is_optional: bool,
    },
}

impl ChangedSignature {
    pub fn renaming(method: MemberRef<'_>, old: &str, new: &str) -> Self {
        let kept = |(position, parameter): (usize, &Parameter)| NewParameter::Kept {
            position,
            name: if parameter.name == old { new } else { &parameter.name }.to_owned(),
        };
        Self {
            file: method.class.path().to_owned(),
            class: method.class.name().to_owned(),
            method: method.name().to_owned(),
            parameters: method.parameters().iter().enumerate().map(kept).collect(),
        }
    }

    /// A promoted property is a parameter of its constructor too.
    pub(super) fn of_promoted(files: &Files, renamed: &RenamedMember) -> Vec<Self> {
        let Some((old, new)) = renamed.old.strip_prefix('$').zip(renamed.new.strip_prefix('$')) else {
            return Vec::new();
        };
        let classes = renamed.files.iter().filter_map(|path| files.php_file(path)).flat_map(ClassRef::named_in);
        let promotes_it = |class: &ClassRef<'_>| {
            renamed.is_declared_by(*class)
                && class.member(&renamed.old).is_some_and(|property| property.get().form == MemberForm::Promoted)
        };
        let constructors = classes.filter(promotes_it).filter_map(|class| class.member(CONSTRUCTOR));
        constructors.map(|constructor| Self::renaming(constructor, old, new)).collect()
    }

    /// Whether a caller that passes its arguments by position would have to change.
    pub fn breaks_positions(&self, files: &Files) -> bool {
        self.resolve(files).is_some_and(|changed| changed.first_shift().is_some() || changed.needed().next().is_some())
    }

    fn resolve<'s>(&'s self, files: &'s Files) -> Option<Changed<'s>> {
        let class = ClassRef::named_in(files.php_file(&self.file)?).find(|class| class.name() == self.class)?;
        Some(Changed { method: class.member(&self.method)?, after: &self.parameters })
    }
}

/// The methods that one operation changes.
pub struct Signatures<'s>(HashMap<MemberRef<'s>, Changed<'s>>);

impl<'s> Signatures<'s> {
    pub(super) fn of(files: &'s Files, all: &'s [ChangedSignature]) -> Self {
        Self(all.iter().filter_map(|one| one.resolve(files)).map(|changed| (changed.method, changed)).collect())
    }

    pub fn get(&self, method: MemberRef<'s>) -> Option<Changed<'s>> {
        self.0.get(&method).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = Changed<'s>> {
        self.0.values().copied()
    }

    pub fn constructors(&self) -> impl Iterator<Item = Changed<'s>> {
        self.iter().filter(|changed| changed.method.name() == CONSTRUCTOR)
    }
}

#[derive(Clone, Copy)]
pub struct Changed<'s> {
    pub method: MemberRef<'s>,
    after: &'s [NewParameter],
}

impl<'s> Changed<'s> {
    /// What the parameter at this position is called afterwards. `None` if it is removed.
    pub fn name_after(self, old_position: usize) -> Option<&'s str> {
        self.after.iter().find_map(|parameter| match parameter {
            NewParameter::Kept { position, name } if *position == old_position => Some(name.as_str()),
            _ => None,
        })
    }

    /// Each parameter that gets another name, with that name.
    pub fn renamed(self) -> impl Iterator<Item = (&'s Parameter, &'s str)> {
        let parameters = self.method.parameters().iter().enumerate();
        let kept = parameters.filter_map(move |(position, parameter)| Some((parameter, self.name_after(position)?)));
        kept.filter(|(parameter, new)| parameter.name != *new)
    }

    /// The first position whose argument would no longer reach its parameter.
    pub fn first_shift(self) -> Option<usize> {
        let stays =
            |old: usize| matches!(self.after.get(old), Some(NewParameter::Kept { position, .. }) if *position == old);
        (0..self.method.parameters().len()).find(|old| !stays(*old))
    }

    /// The name and class of each new parameter that has no default.
    pub fn needed(self) -> impl Iterator<Item = (&'s str, Option<&'s str>)> {
        self.after.iter().filter_map(|parameter| match parameter {
            NewParameter::Added { name, class, is_optional: false } => Some((name.as_str(), class.as_deref())),
            _ => None,
        })
    }

    /// Whether a caller that always passes `count` arguments would fill a new optional parameter.
    pub fn gains_optional_among(self, count: usize) -> bool {
        self.after
            .iter()
            .take(count)
            .any(|parameter| matches!(parameter, NewParameter::Added { is_optional: true, .. }))
    }

    /// Whether a class declares or inherits this very method.
    pub fn is_member_of(self, app: &App<'_>, class: &str) -> bool {
        app.member(class, self.method.name()).is_some_and(|found| found.place() == self.method.place())
    }

    pub fn place_of(self, parameter: &Parameter) -> FileRange {
        self.method.file().place(parameter.span)
    }

    pub fn promotes(self, parameter: &Parameter) -> bool {
        let property = self.method.class.member(&format!("${}", parameter.name));
        self.method.name() == CONSTRUCTOR && property.is_some_and(|found| found.get().form == MemberForm::Promoted)
    }
}

/// `None` unless the text is written in one run, in a file of the project.
pub fn rewritten(files: &Files, text: &Text, new: &str) -> Option<Edit> {
    let range = FileRange::of_text(text).filter(|range| files.is_listed(&range.file))?;
    Some(Edit { range, text: new.to_owned() })
}

/// Gives an attribute one more argument.
pub fn with_argument(file: &File, attribute: &Attribute, argument: &str) -> Option<Edit> {
    let (text, name_end) = (file.text(), attribute.arguments.span.end as usize);
    let rest = text[name_end..].trim_start();
    let (start, new) = match rest.starts_with('(') {
        true => further_argument(text, text.len() - rest.len(), argument)?,
        false => (name_end, format!("({argument})")),
    };
    Some(Edit { range: FileRange::new(&file.path, start..start), text: new })
}
