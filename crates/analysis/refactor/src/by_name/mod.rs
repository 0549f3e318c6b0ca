//! Code that finds a symbol by a name which it builds, or which only a dependency spells.
//!
//! Frameworks spell their conventions in their source, so none needs a model. The ancestors of a class are read, and the
//! packages that are handed it. `guards` has the few that no source at hand spells.

mod built;
mod code;
pub mod computed;
mod globals;
mod guards;
mod members;
pub mod namespaces;
mod own_name;
mod packages;
mod pairs;

use php::{ClassRef, Model};
use php_ast::Span;
use source::{File, FileRange, Likelihood, Origin, RangeSet};
use symfony::Models;

use crate::family::Family;
use crate::reference::{Reference, ReferenceKind, Report};
use crate::symbol::{Position, Selector, Symbol, Target};

/// A reason quotes no longer code.
const MOST_QUOTED_BYTES: usize = 60;

/// A place in some file.
type Place<'a> = (&'a File, Span);

#[derive(Clone, Copy)]
pub enum Edit<'e> {
    /// These are the names of all declarations that it renames.
    Rename {
        together: &'e RangeSet,
    },
    Deletion,
}

/// One symbol, and what is known of it.
struct Inquiry<'i, 'a> {
    model: &'i Model<'a>,
    edit: Edit<'i>,
    /// The symbol's name in its declaration.
    declaration: FileRange,
    /// Nothing but tests uses it, so that it is either dead or found by its name. Weaker signs then count too.
    is_unused: bool,
}

/// `report` has the symbol's references in its own language.
pub fn find<'a>(
    model: &Model<'a>,
    symfony: &mut Models<'a>,
    symbol: &Symbol,
    report: &Report,
    edit: Edit<'_>,
) -> Vec<Reference> {
    let Some(declaration) = &symbol.declaration else { return Vec::new() };
    let position = Position { file: declaration.file.clone(), offset: declaration.start };
    let Some(target) = Target::select(model, &Selector::At { position, name: symbol.name.clone() }) else {
        return Vec::new();
    };
    let ask = |is_unused| Inquiry { model, edit, declaration: declaration.clone(), is_unused }.about(target, symbol);
    let itself = target.file().place(target.declaration().whole);
    let is_use = |place: &FileRange| !itself.contains(place) && !symfony::is_in_tests("", &place.file);
    if report.certain().iter().any(is_use) {
        return ask(false);
    }
    // Symfony's links cost more than this search, so they are asked for only where they would matter.
    let found = ask(true);
    let is_linked =
        !found.is_empty() && symfony::links(symfony, &symbol.family, true).iter().any(|link| !link.possible);
    if is_linked { ask(false) } else { found }
}

impl<'a> Inquiry<'_, 'a> {
    fn about(&self, target: Target<'a>, symbol: &Symbol) -> Vec<Reference> {
        let mut found = match target {
            Target::Global(global) => self.about_global(global),
            Target::Member(member) => {
                let mut family = Family::of(self.model, member);
                // A rename takes in the other families that one call can reach.
                for class in symbol.classes.iter().flat_map(|name| self.model.classes_named(name, member.file())) {
                    let joined = class.members_named(family.kind, family.name).next();
                    joined.into_iter().for_each(|joined| family.add(self.model, joined));
                }
                self.about_member(&family)
            }
        };
        if found.is_empty() {
            found.extend(self.guard(target).map(|reason| self.doubt(&reason)));
        }
        found
    }

    fn is_renamed_too(&self, class: ClassRef<'a>) -> bool {
        matches!(self.edit, Edit::Rename { together } if together.overlaps(&class.place()))
    }

    fn doubt(&self, reason: &str) -> Reference {
        doubt_at(self.declaration.clone(), reason)
    }

    /// The project's own code is listed where it stands. A dependency's is cited at the declaration.
    fn found_by(&self, file: &File, code: Span) -> Reference {
        if file.origin == Origin::Project {
            let reason = "the name is computed";
            return Reference::uncertain(ReferenceKind::Code, file.place(code), Likelihood::String, reason);
        }
        self.doubt(&format!("{} may find it by its name", self.quote(file, code)))
    }

    fn quote(&self, file: &File, code: Span) -> String {
        let (place, code) = (self.model.files.cite(&file.place(code)), file.slice(code));
        let is_short = code.len() <= MOST_QUOTED_BYTES && !code.contains('\n');
        if is_short { format!("`{code}` at `{place}`") } else { format!("`{place}`") }
    }
}

fn doubt_at(range: FileRange, reason: &str) -> Reference {
    Reference::uncertain(ReferenceKind::Code, range, Likelihood::Convention, reason)
}
