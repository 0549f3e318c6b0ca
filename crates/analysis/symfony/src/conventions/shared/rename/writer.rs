//! Writes down a name that was derived, in an attribute or an XML element.

use source::{Change, FileRange, Refusable};
use syntax::php::Declaration;
use syntax::value::Node;
use syntax::{Language, LineIndex};

use crate::app::{App, ORM_NAMESPACE};
use crate::conventions::routes::{closing_parenthesis, further_argument};

/// The edits of one file.
pub struct Writer<'p> {
    file: String,
    text: String,
    pub change: &'p mut Change,
}

impl<'p> Writer<'p> {
    pub fn open(app: &App<'_>, file: &str, change: &'p mut Change) -> Refusable<Self> {
        let text = app.files.get(file).and_then(|file| file.exact_text()).map(str::to_owned);
        let text = text.ok_or_else(|| {
            format!("`{file}` is not UTF-8, so the old name cannot be written down; convert it first")
        })?;
        Ok(Self { file: file.to_owned(), text, change })
    }

    /// Where the name of an attribute or an element ends.
    fn name_end(&self, settings: &Node) -> usize {
        settings.span.end as usize
    }

    fn insert(&mut self, start: usize, new: String) {
        self.change.edit(FileRange::new(&self.file, start..start), &new);
    }

    fn cannot(&self, settings: &Node, addition: &str) -> String {
        format!(
            "`{}:{}` cannot be given `{addition}`, which keeps the old name; add that first",
            self.file,
            LineIndex::new(&self.text).line_at(settings.span.start as usize)
        )
    }

    /// To an attribute or an element.
    pub fn add_setting(&mut self, settings: &Node, key: &str, value: &str) -> Refusable<()> {
        let name_end = self.name_end(settings);
        if Language::of(&self.file) == Some(Language::Xml) {
            // After the first attribute, which has the field's own name.
            let mut quotes = self.text[name_end..].match_indices(['"', '\'', '>']);
            let after_first =
                quotes.next().filter(|(_, sign)| *sign != ">").and(quotes.next()).map_or(0, |(offset, _)| offset + 1);
            self.insert(name_end + after_first, format!(" {key}=\"{value}\""));
            return Ok(());
        }
        self.add_arguments(settings, &[(key, value.to_owned())])
    }

    /// Gives an attribute these named arguments, whose values are texts.
    pub fn add_arguments(&mut self, attribute: &Node, added: &[(&str, String)]) -> Refusable<()> {
        let name_end = self.name_end(attribute);
        let code = Vec::from_iter(added.iter().map(|(key, value)| format!("{key}: '{value}'"))).join(", ");
        if added.iter().any(|(key, _)| attribute.entries().any(|(given, _)| given == *key)) {
            return Err(self.cannot(attribute, &code));
        }
        if added.is_empty() {
            return Ok(());
        }
        if self.text[name_end..].trim_start().starts_with('(') {
            let opening = self.text.len() - self.text[name_end..].trim_start().len();
            let (start, new) =
                further_argument(&self.text, opening, &code).ok_or_else(|| self.cannot(attribute, &code))?;
            self.insert(start, new);
        } else {
            self.insert(name_end, format!("({code})"));
        }
        Ok(())
    }

    /// Puts it between a declaration's docblock and its code. The class is imported later, where its name is free.
    pub fn add_attribute_to(&mut self, declaration: &Declaration, class: &str, arguments: &str) {
        let whole = &self.text[declaration.whole.start as usize..];
        let code = whole.strip_prefix("/**").and_then(|rest| rest.split_once("*/")).map_or(whole, |(_, code)| code);
        let start = self.text.len() - code.trim_start().len();
        let line = self.text[..start].rsplit('\n').next().unwrap_or_default();
        let separator = if line.trim().is_empty() { format!("\n{line}") } else { " ".to_owned() };
        self.insert(start, format!("#[\\{class}({arguments})]{separator}"));
    }

    /// After another of Doctrine's attributes, and written as that is.
    pub fn add_attribute(&mut self, after: &Node, name: &str, arguments: &str) -> Refusable<()> {
        let name_end = self.name_end(after);
        let before = &self.text[..name_end];
        let written =
            &before[before.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_\\".contains(letter)).len()..];
        let namespace = written.rfind('\\').map_or(format!("\\{ORM_NAMESPACE}"), |last| written[..=last].to_owned());
        let rest = &self.text[name_end..];
        let length = if rest.trim_start().starts_with('(') {
            closing_parenthesis(rest).ok_or_else(|| self.cannot(after, &format!("{name}({arguments})")))? + 1
        } else {
            0
        };
        let line = before.rsplit('\n').next().unwrap_or_default();
        let stands_alone = line.trim_start().starts_with("#[")
            && rest[length..].lines().next().is_some_and(|end| end.trim_end() == "]");
        let attribute = format!("{namespace}{name}({arguments})");
        if stands_alone {
            let indentation = &line[..line.len() - line.trim_start().len()];
            self.insert(name_end + length + "]".len(), format!("\n{indentation}#[{attribute}]"));
        } else {
            self.insert(name_end + length, format!(", {attribute}"));
        }
        Ok(())
    }

    /// As the first child of an element that has no other.
    pub fn add_element(&mut self, parent: &Node, element: &str) -> Refusable<()> {
        let name_end = self.name_end(parent);
        let tag = self.text[..name_end].rsplit('<').next().unwrap_or_default().to_owned();
        let end = name_end + self.text[name_end..].find('>').ok_or_else(|| self.cannot(parent, element))?;
        match self.text[..end].strip_suffix('/') {
            Some(before) => {
                let start = before.trim_end().len();
                self.change.edit(FileRange::new(&self.file, start..end + 1), &format!(">{element}</{tag}>"));
            }
            // It comes after `cascade`.
            None => {
                let closing = self.text[end..].find(&format!("</{tag}")).ok_or_else(|| self.cannot(parent, element))?;
                let start = self.text[..end + closing].trim_end().len();
                self.insert(start, element.to_owned());
            }
        }
        Ok(())
    }
}
