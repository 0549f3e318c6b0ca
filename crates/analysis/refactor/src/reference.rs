//! The references to a symbol, gathered on the way to a [`Change`].

use std::collections::HashSet;
use std::fmt::Display;

use php_ast::Span;
use serde::Serialize;
use source::{Change, Edit, File, FileRange, Likelihood, RangeSet, Uncertain};
use symfony::LinkKind;
use syntax::text::words_in;

use crate::symbol::{Position, Symbol};

/// In a file that was not understood, more places than these tell the reader nothing new.
const MOST_UNPARSED_PLACES: usize = 20;

pub struct Reference {
    pub range: FileRange,
    pub kind: ReferenceKind,
    pub certainty: Certainty,
    /// What a rename writes there. `None` if the place does not spell the name.
    pub respelling: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReferenceKind {
    /// The symbol's own language has it.
    Code,
    /// Symfony finds the symbol there.
    Convention(LinkKind),
    /// Another language spells the name.
    Mention,
}

pub enum Certainty {
    Certain,
    Uncertain { likelihood: Likelihood, reason: String },
}

impl Reference {
    pub fn uncertain(kind: ReferenceKind, range: FileRange, likelihood: Likelihood, reason: &str) -> Self {
        Self {
            range,
            kind,
            certainty: Certainty::Uncertain { likelihood, reason: reason.to_owned() },
            respelling: None,
        }
    }

    pub fn is_certain(&self) -> bool {
        matches!(self.certainty, Certainty::Certain)
    }

    /// What the caller must be shown. Even a certain link is, since no edit of the symbol's own language mends it.
    pub fn to_uncertain(&self) -> Option<Uncertain> {
        let (likelihood, reason) = match (&self.certainty, self.kind) {
            (Certainty::Uncertain { likelihood, reason }, _) => (*likelihood, reason.clone()),
            (Certainty::Certain, ReferenceKind::Convention(kind)) => (Likelihood::Convention, by_convention(kind)),
            (Certainty::Certain, _) => return None,
        };
        Some(Uncertain { likelihood, range: self.range.clone(), reason, replacement: self.respelling.clone() })
    }
}

pub fn by_convention(how: impl Display) -> String {
    format!("by convention: {how}")
}

#[derive(Default)]
pub struct Report {
    pub references: Vec<Reference>,
    /// What must change beside the references, such as the declarations and imports.
    pub change: Change,
}

impl Report {
    pub fn add_use(&mut self, file: &File, span: Span) {
        self.rename_use(file, span, None);
    }

    /// In a rename, `new_name` is what the use becomes.
    pub fn rename_use(&mut self, file: &File, span: Span, new_name: Option<&str>) {
        let respelling = new_name.filter(|name| file.slice(span) != *name).map(str::to_owned);
        let range = file.place(span);
        self.references.push(Reference { range, kind: ReferenceKind::Code, certainty: Certainty::Certain, respelling });
    }

    pub fn edit(&mut self, file: &File, span: Span, text: &str) {
        if file.slice(span) != text {
            self.change.edit(file.place(span), text);
        }
    }

    /// In a rename, `new_name` is what the place would become.
    pub fn doubt(&mut self, file: &File, span: Span, likelihood: Likelihood, reason: &str, new_name: Option<&str>) {
        let reference = Reference::uncertain(ReferenceKind::Code, file.place(span), likelihood, reason);
        self.references.push(Reference { respelling: new_name.map(str::to_owned), ..reference });
    }

    /// In a file that could not be read or parsed, each place of the name that is not among the `understood`.
    pub fn doubt_unparsed(&mut self, file: &File, name: &str, understood: &[Span], new_name: Option<&str>) {
        let Some(fault) = &file.php().fault else { return };
        if !file.is_readable() {
            return self.doubt(file, Span::default(), Likelihood::Receiver, fault, None);
        }
        let places = words_in(file.text()).filter(|(_, word)| word.eq_ignore_ascii_case(name));
        let spans = places.map(|(start, word)| Span::new(start as u32, (start + word.len()) as u32));
        let others = spans.filter(|span| understood.iter().all(|known| known.end != span.end));
        for span in others.take(MOST_UNPARSED_PLACES) {
            self.doubt(file, span, Likelihood::Receiver, &format!("the file was not understood: {fault}"), new_name);
        }
    }

    /// The certain references in the symbol's own language, in order.
    pub fn certain(&self) -> Vec<FileRange> {
        let is_wanted = |reference: &&Reference| reference.kind == ReferenceKind::Code && reference.is_certain();
        let mut ranges = Vec::from_iter(self.references.iter().filter(is_wanted).map(|found| found.range.clone()));
        ranges.sort();
        ranges.dedup();
        ranges
    }

    /// The likeliest first. In code, a range comes once, and not at all if it is certain too.
    pub fn uncertain(&self) -> Vec<Uncertain> {
        let mut places: Vec<_> = self.references.iter().filter_map(Reference::to_uncertain).collect();
        places.sort();
        let mut seen: HashSet<FileRange> = self.certain().into_iter().collect();
        places.retain(|place| seen.insert(place.range.clone()) || place.likelihood == Likelihood::Convention);
        places.dedup();
        places
    }

    /// Drops the uncertain references that another reader has judged.
    pub fn settle(&mut self, judged: &RangeSet) {
        self.references.retain(|reference| reference.is_certain() || !judged.overlaps(&reference.range));
    }

    /// Each certain reference that has a new spelling becomes an edit.
    pub fn into_change(mut self) -> Change {
        self.change.uncertain.extend(self.uncertain());
        for reference in self.references.into_iter().filter(Reference::is_certain) {
            self.change.edits.extend(reference.respelling.map(|text| Edit { range: reference.range, text }));
        }
        self.change.normalised()
    }
}

/// One symbol's part in a rename.
pub struct Renamed {
    pub symbol: Symbol,
    /// It has its namespace, unless it is a member's.
    pub new_name: String,
    /// What its own language has to say.
    pub report: Report,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Relative {
    /// It is in full, such as `App\Shop\Lamp::light`, and empty for a caller outside every function.
    pub name: String,
    /// This is the call, or the declaration of a type. A type that is PHP's own or is not installed has none.
    pub place: Option<FileRange>,
    /// The next step starts here.
    pub declaration: Option<Position>,
}
