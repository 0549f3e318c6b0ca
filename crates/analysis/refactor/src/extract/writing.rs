//! Spells the call and the new method, laid out as the enclosing one is.

use php_ast::Span;
use source::Edit;
use source::File;
use syntax::text::indentation_at;

use super::hints::certain_type;
use super::literals::Literals;
use super::lowering::{Ending, Flow};
use super::selection::{FunctionKind, Selection};
use super::variables::{Crossing, Input};

const DEFAULT_INDENTATION: &str = "    ";

pub struct Method<'a> {
    pub file: &'a File,
    pub selection: &'a Selection<'a>,
    pub literals: Literals,
    pub flow: &'a Flow,
    pub ending: Ending,
    pub variables: Vec<Crossing<'a>>,
    pub name: &'a str,
}

impl Method<'_> {
    /// In the order of their places.
    pub fn edits(&self) -> Vec<Edit> {
        let end = self.end_of_enclosing();
        vec![
            Edit { range: self.file.place(self.selection.lines), text: self.call() },
            Edit { range: self.file.place(Span::new(end, end)), text: self.declaration() },
        ]
    }

    /// A comment after the closing brace stays with it.
    fn end_of_enclosing(&self) -> u32 {
        let end = self.selection.function.body.span.end;
        let rest = self.file.text()[end as usize..].lines().next().unwrap_or_default();
        let is_comment = rest.trim_start().starts_with("//") && !rest.contains("?>");
        if is_comment { end + rest.len() as u32 } else { end }
    }

    fn call(&self) -> String {
        let receiver = match self.selection.function.kind {
            FunctionKind::Plain => "",
            FunctionKind::Method => "$this->",
            // This passes on the class that `static` stands for.
            FunctionKind::StaticMethod => "self::",
        };
        let inputs = self.variables.iter().filter(|variable| variable.input.is_some());
        let arguments: Vec<String> = inputs.map(|variable| format!("${}", variable.name)).collect();
        let call = format!("{receiver}{}({});", self.name, arguments.join(", "));
        let indentation = indentation_at(self.file.text(), self.selection.statements[0].span.start);
        if let Some(outputs) = self.outputs() {
            format!("{indentation}{outputs} = {call}")
        } else if self.gives_result() {
            format!("{indentation}return {call}")
        } else if self.ending == Ending::Returns && !self.selection.is_last() {
            format!("{indentation}{call}\n\n{indentation}return;")
        } else {
            format!("{indentation}{call}")
        }
    }

    fn declaration(&self) -> String {
        let function = &self.selection.function;
        let outer = indentation_at(self.file.text(), function.name.start);
        let first = indentation_at(self.file.text(), function.body.stmts[0].span.start);
        let inner = if first.len() > outer.len() { first.to_owned() } else { format!("{outer}{DEFAULT_INDENTATION}") };
        let modifiers = match function.kind {
            FunctionKind::Plain => "",
            FunctionKind::Method => "private ",
            FunctionKind::StaticMethod => "private static ",
        };
        let parameters: Vec<String> = self.variables.iter().filter_map(|variable| self.parameter(variable)).collect();
        let result = self.result_type().map(|hint| format!(": {hint}")).unwrap_or_default();
        let header = format!("{modifiers}function {}({}){result}", self.name, parameters.join(", "));
        // After parameters on several lines, the brace follows them in either style.
        let is_brace_beside = !self.file.slice(Span::new(function.name.start, function.body.span.start)).contains('\n');
        let brace = if is_brace_beside { " {".to_owned() } else { format!("\n{outer}{{") };
        let body = self.body(&inner);
        let last = self.outputs().map(|outputs| format!("\n{inner}return {outputs};\n")).unwrap_or_default();
        format!("\n\n{outer}{header}{brace}\n{body}{last}{outer}}}")
    }

    fn parameter(&self, variable: &Crossing<'_>) -> Option<String> {
        let name = variable.name;
        if variable.input? == Input::Reference {
            return Some(format!("&${name}"));
        }
        Some(match self.type_of(variable) {
            Some(hint) => format!("{hint} ${name}"),
            None => format!("${name}"),
        })
    }

    fn type_of(&self, variable: &Crossing<'_>) -> Option<String> {
        certain_type(self.file, &self.selection.function, self.flow, variable.name)
    }

    /// `$total`, or `[$total, $count]`.
    fn outputs(&self) -> Option<String> {
        let outputs = self.variables.iter().filter(|variable| variable.is_output);
        let names: Vec<String> = outputs.map(|variable| format!("${}", variable.name)).collect();
        match &names[..] {
            [] => None,
            [only] => Some(only.clone()),
            _ => Some(format!("[{}]", names.join(", "))),
        }
    }

    /// That of a generator says nothing about its `return`.
    fn enclosing_type(&self) -> Option<&str> {
        let hint = self.selection.function.result.filter(|_| !self.flow.is_generator)?;
        Some(self.file.slice(hint.span))
    }

    /// Whether the enclosing function returns what the new one does.
    fn gives_result(&self) -> bool {
        let has_values = |hint: &str| !hint.eq_ignore_ascii_case("void") && !hint.eq_ignore_ascii_case("never");
        match self.ending {
            Ending::ReturnsValue => true,
            Ending::Throws => self.enclosing_type().is_some_and(has_values),
            Ending::Continues | Ending::Returns => false,
        }
    }

    fn result_type(&self) -> Option<String> {
        if self.gives_result() || self.ending == Ending::Throws {
            return self.enclosing_type().map(str::to_owned);
        }
        let outputs: Vec<&Crossing<'_>> = self.variables.iter().filter(|variable| variable.is_output).collect();
        match outputs[..] {
            [] => Some("void".to_owned()),
            [only] => self.type_of(only),
            _ => Some("array".to_owned()),
        }
    }

    fn body(&self, indentation: &str) -> String {
        let old_indentation = indentation_at(self.file.text(), self.selection.statements[0].span.start);
        let mut body = String::new();
        let mut start = self.selection.lines.start;
        for line in self.file.slice(self.selection.lines).split_inclusive('\n') {
            // PHP swallows the line end after a closing tag, so that no HTML need be there yet.
            let is_literal = self.literals.cover(start) || body.ends_with("?>\n");
            match line.strip_prefix(old_indentation) {
                Some(code) if !is_literal && !code.trim_ascii().is_empty() => body.extend([indentation, code]),
                _ => body.push_str(line),
            }
            if body.ends_with("\r\n") {
                body.remove(body.len() - "\r\n".len());
            }
            start += line.len() as u32;
        }
        body + "\n"
    }
}
