//! Gathers [`Findings`], each with the digest of the file that it was found in.

use std::collections::BTreeSet;

use php_ast::Span;
use source::File;
use syntax::text::words_in;

use crate::protocol::{Edit, FileRange, Findings, Likelihood, Symbol, Uncertain};

/// In a file that was not understood, more places than these tell the reader nothing new.
const MOST_UNPARSED_PLACES: usize = 20;

#[derive(Default)]
pub struct Report {
    pub findings: Findings,
}

impl Report {
    pub fn new(file: &File, symbol: Symbol) -> Self {
        let mut report = Self { findings: Findings { symbol, ..Findings::default() } };
        report.add_digest(file);
        report
    }

    pub fn add_digest(&mut self, file: &File) {
        if !self.findings.digests.contains_key(&file.path) {
            self.findings.digests.insert(file.path.clone(), file.digest().to_owned());
        }
    }

    pub fn place(&mut self, file: &File, span: Span) -> FileRange {
        self.add_digest(file);
        file.place(span)
    }

    pub fn add_use(&mut self, file: &File, span: Span) {
        let place = self.place(file, span);
        self.findings.uses.push(place);
    }

    pub fn edit(&mut self, file: &File, span: Span, text: &str) {
        if file.slice(span) != text {
            let place = self.place(file, span);
            self.findings.edits.push(Edit { place, text: text.to_owned() });
        }
    }

    /// A place that spells the name. In a rename, `new_name` is what it would become.
    pub fn doubt(&mut self, file: &File, span: Span, likelihood: Likelihood, reason: &str, new_name: Option<&str>) {
        let place = self.place(file, span);
        let replacement = new_name.map(str::to_owned);
        self.findings.uncertain.push(Uncertain { likelihood, place, reason: reason.to_owned(), replacement });
    }

    /// In a file that could not be read or parsed, each place of the name that is not among the `understood`.
    pub fn doubt_unparsed(&mut self, file: &File, name: &str, understood: &[Span], new_name: Option<&str>) {
        let Some(fault) = &file.php().fault else { return };
        if !file.is_readable() {
            return self.doubt(file, Span::default(), Likelihood::High, fault, None);
        }
        let places = words_in(file.text()).filter(|(_, word)| word.eq_ignore_ascii_case(name));
        let spans = places.map(|(start, word)| Span::new(start as u32, (start + word.len()) as u32));
        let others = spans.filter(|span| understood.iter().all(|known| known.end != span.end));
        for span in others.take(MOST_UNPARSED_PLACES) {
            self.doubt(file, span, Likelihood::High, &format!("the file was not understood: {fault}"), new_name);
        }
    }

    pub fn leave_out(&mut self, file: &File, span: Span) {
        let is_inside =
            |place: &FileRange| place.file == file.path && super::contains(span, Span::new(place.start, place.end));
        self.findings.uses.retain(|place| !is_inside(place));
        self.findings.uncertain.retain(|uncertain| !is_inside(&uncertain.place));
    }

    pub fn finish(mut self) -> Findings {
        let findings = &mut self.findings;
        findings.uses.sort();
        findings.uses.dedup();
        findings.edits.sort();
        findings.edits.dedup();
        findings.uncertain.sort();
        let mut seen: BTreeSet<FileRange> = findings.uses.iter().cloned().collect();
        findings.uncertain.retain(|uncertain| seen.insert(uncertain.place.clone()));
        self.findings
    }
}
