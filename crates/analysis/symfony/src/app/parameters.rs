//! Puts the container's parameters into a text.

use source::FileRange;
use syntax::value::{Node, Text};

use super::once::Input;
use super::target::NameKind;
use super::{App, placeholders};

pub const PARAMETER: NameKind = NameKind("parameter");

/// Parameters that name each other can multiply without end. No path, pattern or class name comes near these limits.
const MAX_EXPANSIONS: usize = 100;
const MAX_BYTES: usize = 1 << 16;

pub struct Parameter {
    pub place: FileRange,
    pub value: Node,
}

#[derive(Default)]
struct Spent {
    expansions: usize,
    bytes: usize,
}

impl App<'_> {
    /// Puts in the parameters that are texts. Any other stays as it is written.
    pub fn expand(&self, text: &str) -> String {
        if text.contains('%') { self.expand_spelled(&text.into()).to_string() } else { text.to_owned() }
    }

    /// Is like [`Self::expand`], and keeps where each part is written.
    pub fn expand_spelled(&self, text: &Text) -> Text {
        if !text.contains('%') {
            return text.clone();
        }
        let expanded = self.expand_within(text, &mut Spent::default()).unwrap_or_else(|place| {
            let reason = format!(
                "this parameter is not followed: it expands to over {MAX_EXPANSIONS} others or {MAX_BYTES} bytes"
            );
            self.unresolved_definition(PARAMETER, place.clone(), reason);
            text.clone()
        });
        self.note_input(Input::Expansion { written: text.clone(), expanded: expanded.clone() });
        expanded
    }

    /// Past a limit, it gives the place of the outermost parameter.
    fn expand_within(&self, text: &Text, spent: &mut Spent) -> Result<Text, &FileRange> {
        if !text.contains('%') {
            return Ok(text.clone());
        }
        let mut parts = Vec::new();
        let mut copied = 0;
        for name in placeholders::names_in(text) {
            let Some(value) = self.value_of(&text.part(name), spent)? else { continue };
            let start = name.as_ptr().addr() - text.as_ptr().addr();
            parts.extend([text.part(&text[copied..start - 1]), value]);
            copied = start + name.len() + 1;
        }
        parts.push(text.part(&text[copied..]));
        Ok(Text::joined(&parts))
    }

    fn value_of(&self, name: &Text, spent: &mut Spent) -> Result<Option<Text>, &FileRange> {
        match name.as_str() {
            "kernel.project_dir" => return Ok(Some(format!("/{}", self.root).into())),
            "kernel.root_dir" => return Ok(Some(format!("/{}", self.path("app")).into())),
            "kernel.environment" => return Ok(Some(self.env.as_str().into())),
            _ => {}
        }
        let Some(Parameter { place, value }) = self.parameters.get(name.as_str()) else { return Ok(None) };
        let Some(value) = value.spelled() else { return Ok(None) };
        spent.expansions += 1;
        spent.bytes += value.len();
        if spent.expansions > MAX_EXPANSIONS || spent.bytes > MAX_BYTES {
            return Err(place);
        }
        let expanded = self.expand_within(value, spent).map_err(|_| place)?;
        Ok(Some(expanded.through(name)))
    }
}
