//! Strings that are put together at run time and look like a name, as `'scope' . ucfirst($name)` does.

use php::{Model, Type};
use php_ast::Span;
use source::File;
use source::words::{Word, sorted};
use syntax::php::{CallKind, ExpressionId, Form, namespace_of, short_name};
use syntax::text::is_word_byte;

use super::code::origins;

pub struct BuiltName<'a> {
    pub file: &'a File,
    pub id: ExpressionId,
    pub span: Span,
    /// What is known in front of, between and after the parts that are not. So there are at least two.
    pub known: Vec<String>,
    pub unknown: Vec<ExpressionId>,
}

impl<'a> BuiltName<'a> {
    pub fn all_in(model: &Model<'a>, file: &'a File) -> Vec<Self> {
        let expressions = file.php().all_expressions();
        let built = expressions.filter_map(|(id, _)| Self::of(model, file, id));
        built.filter(|name| !name.unknown.is_empty() && name.known.iter().all(|text| is_part_of_name(text))).collect()
    }

    fn of(model: &Model<'a>, file: &'a File, id: ExpressionId) -> Option<Self> {
        let facts = file.php();
        let expression = facts.expression(id);
        let mut name = Self { file, id, span: expression.span, known: vec![String::new()], unknown: Vec::new() };
        match &expression.form {
            Form::Concat(parts) => {
                let is_prose = |part: &ExpressionId| written(file, *part).is_some_and(|text| !is_part_of_name(text));
                if parts.iter().any(is_prose) {
                    return None;
                }
                parts.iter().for_each(|part| name.push(model, *part));
            }
            Form::Call(call) => {
                let call = &facts.calls[*call];
                if call.kind != CallKind::Function || file.slice(call.name).trim_start_matches('\\') != "sprintf" {
                    return None;
                }
                let (format, values) = facts.entries(call.arguments).split_first()?;
                let mut texts = facts.string(format.value)?.split("%s");
                name.push_text(texts.next()?);
                for (text, value) in texts.zip(values) {
                    name.push(model, value.value);
                    name.push_text(text);
                }
            }
            _ => return None,
        }
        Some(name)
    }

    fn push(&mut self, model: &Model<'a>, part: ExpressionId) {
        let expression = self.file.php().expression(part);
        let is_constant = matches!(expression.form, Form::ClassConstant { .. });
        let constant = if is_constant { model.type_of(self.file, expression.type_id) } else { Type::default() };
        let is_passage =
            |id: &ExpressionId| matches!(self.file.php().expression(*id).form, Form::Variable(_) | Form::Held(_));
        let held = match origins(self.file, part).into_iter().filter(|id| !is_passage(id)).collect::<Vec<_>>()[..] {
            [only] => written(self.file, only),
            _ => None,
        };
        match held.or(constant.text()) {
            Some(text) => self.push_text(text),
            None => {
                self.unknown.push(part);
                self.known.push(String::new());
            }
        }
    }

    fn push_text(&mut self, text: &str) {
        self.known.last_mut().into_iter().for_each(|last| last.push_str(text));
    }

    /// Some letter of it must be known, or it would fit too many names to say anything of one.
    pub fn fits(&self, name: &str) -> bool {
        self.known.iter().any(|text| text.bytes().any(|byte| byte.is_ascii_alphabetic())) && fits(&self.known, name)
    }

    pub fn has_namespace(&self) -> bool {
        self.known.iter().any(|text| text.contains('\\'))
    }
}

fn written(file: &File, part: ExpressionId) -> Option<&str> {
    match &file.php().expression(part).form {
        Form::String(text) | Form::StringPart(text) | Form::Implied(text) => Some(text),
        _ => None,
    }
}

fn is_part_of_name(text: &str) -> bool {
    text.bytes().all(|byte| is_word_byte(byte) || byte == b'\\')
}

/// Whether whole words of `name` can stand between the `known` texts. Only the first gap can hold a namespace.
pub fn fits(known: &[impl AsRef<str>], name: &str) -> bool {
    let Some((first, rest)) = known.split_first() else { return false };
    let first = first.as_ref().trim_start_matches('\\');
    let mut ends = Vec::from_iter(name.starts_with(first).then_some(first.len()));
    for text in rest.iter().map(AsRef::as_ref) {
        let fills_gap = |start: usize, end: usize| {
            start < end && is_boundary(name, start) && (start == 0 || !name[start..end].contains('\\'))
        };
        let starts = (1..=name.len()).filter(|start| is_boundary(name, *start) && name[*start..].starts_with(text));
        let reached = starts.filter(|start| ends.iter().any(|end| fills_gap(*end, *start)));
        ends = reached.map(|start| start + text.len()).collect();
    }
    ends.contains(&name.len())
}

fn is_boundary(name: &str, index: usize) -> bool {
    let (Some(before), Some(after)) = (name.get(..index), name.get(index..)) else { return false };
    let begins_word = |first: char| first.is_ascii_uppercase() || first.is_ascii_digit() || "_\\".contains(first);
    before.is_empty() || after.is_empty() || before.ends_with(['_', '\\']) || after.starts_with(begins_word)
}

/// Each way to part a short name between two of its words.
pub fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    (1..name.len()).filter(|index| is_boundary(name, *index)).map(|index| name.split_at(index))
}

/// The starts and ends of a name, one of which a file must have at the end of a string's text to build it.
pub struct Fragments<'n> {
    texts: Vec<&'n str>,
    pub words: Vec<Word>,
}

impl<'n> Fragments<'n> {
    pub fn of(full_name: &'n str) -> Self {
        let (folder, short) = (short_name(namespace_of(full_name)), short_name(full_name));
        let parts = splits(short).flat_map(<[&str; 2]>::from).chain([short, folder]);
        Self::among(parts.filter(|part| !part.is_empty()).collect())
    }

    pub fn among(texts: Vec<&'n str>) -> Self {
        // In `'%sAction'`, the conversion's letter is a part of the word.
        let words = texts.iter().flat_map(|text| [Word::of(text), Word::of(&format!("s{text}"))]);
        Self { words: sorted(words), texts }
    }

    pub fn are_in(&self, source: &str) -> bool {
        self.texts.iter().any(|text| {
            let mut ends = memchr::memmem::find_iter(source.as_bytes(), text).map(|start| start + text.len());
            ends.any(|end| source[end..].trim_start_matches('\\').starts_with(['\'', '"', '{', '$', '%']))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn the_unknown_parts_of_a_name_are_whole_words() {
        for (known, name, expected) in [
            ("scope*", "scopeHot", true),
            ("scope*", "scoped", false),
            ("scope*", "scope", false),
            ("get*Attribute", "getFullNameAttribute", true),
            ("get*Attribute", "getAttribute", false),
            ("*s", "pots", false),
            ("*_cron", "kilns_cron", true),
            ("*Policy", r"App\Policies\KilnPolicy", true),
            (r"\App\*\Handler", r"App\Shop\Handler", true),
            (r"App\*", r"App\Shop\Handler", false),
            ("on*", "onÄnderung", false),
        ] {
            assert_eq!(fits(&Vec::from_iter(known.split('*')), name), expected, "{known} {name}");
        }
    }
}
