//! Puts a new text in a declaration's place. The old JSDoc, decorators, `export`, `const` and semicolon stay wherever
//! the new text has none.

use oxc_span::{GetSpan, Span};

use crate::declaration::{Declared, first_word};
use crate::parse::{Script, SyntaxError, read};

const VARIABLE_WORDS: [&str; 4] = ["const", "let", "using", "var"];
const BLOCK_WORDS: [&str; 2] = ["class", "function"];
const TYPE_WORDS: [&str; 3] = ["enum", "interface", "type"];
const EXPORT_WORDS: [&str; 3] = ["declare", "default", "export"];

#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Unparsable(SyntaxError),
    /// The new text has decorators, which stand in place of all the old ones, and lacks these.
    DropsDecorators(Vec<String>),
    /// The new text puts another declaration first, which would get the JSDoc, the decorators or the `export`.
    MisplacesPreamble,
}

/// The edits, in the order of the text. There are none if no declaration is at `offset`.
pub fn replacement(path: &str, text: &str, offset: u32, body: &str) -> Result<Vec<Edit>, Refusal> {
    let old = read(path, text, |script| Declared::at(script, offset).map(|declared| Old::of(script, &declared)));
    let Some(old) = old.map_err(Refusal::Unparsable)? else { return Ok(Vec::new()) };
    let body = body.trim();
    let code = after_comments(body);
    let edits = old.edits(&body[..body.len() - code.len()], code);
    // A new text that does not parse is refused by the check that follows every edit.
    let (after, _) = apply(text, &edits);
    let written = Span::new(old.jsdoc.start, (old.semicolon.end as usize + after.len() - text.len()) as u32);
    read(path, &after, |script| old.check(script, written)).unwrap_or(Ok(()))?;
    Ok(edits)
}

/// The edited text, and where each edit's text is in it. The edits are in the order of the text.
pub(crate) fn apply(text: &str, edits: &[Edit]) -> (String, Vec<Span>) {
    let (mut after, mut written) = (String::new(), Vec::new());
    let mut done = 0;
    for edit in edits {
        after.push_str(text.get(done..edit.span.start as usize).unwrap_or_default());
        written.push(Span::sized(after.len() as u32, edit.text.len() as u32));
        after.push_str(&edit.text);
        done = edit.span.end as usize;
    }
    after.push_str(text.get(done..).unwrap_or_default());
    (after, written)
}

/// The parts of the old declaration in their order, each with the white space after it.
struct Old {
    jsdoc: Span,
    decorators: Span,
    export: Span,
    keyword: Span,
    code: Span,
    semicolon: Span,
    name: String,
    decorator_names: Vec<String>,
    is_shared: bool,
    is_in_list: bool,
}

impl Old {
    fn of(script: &Script<'_, '_>, declared: &Declared<'_, '_>) -> Self {
        let (whole, own) = (declared.code(), declared.node.span());
        let rest = |start: u32| script.source(Span::new(start, whole.end));
        let after_space = |end: u32| whole.end - rest(end).trim_start().len() as u32;
        let after_decorators = |start: u32| {
            let decorators = declared.decorators().iter();
            decorators.fold(start, |next, decorator| {
                let is_next = rest(decorator.span.start).len() == after_comments(rest(next)).len();
                if is_next { after_space(decorator.span.end) } else { next }
            })
        };
        let export_start = after_decorators(whole.start);
        let mut keyword_start = export_start;
        let name_start = declared.name.map_or(whole.end, |name| name.start);
        while keyword_start < name_start && EXPORT_WORDS.contains(&first_word(rest(keyword_start))) {
            keyword_start = after_space(keyword_start + first_word(rest(keyword_start)).len() as u32);
        }
        let keyword_start = after_decorators(keyword_start);
        let code = match declared.variables() {
            Some(_) => own,
            None => Span::new(keyword_start, whole.end - u32::from(script.source(whole).ends_with(';'))),
        };
        Self {
            jsdoc: Span::new(declared.start(), whole.start),
            decorators: Span::new(whole.start, export_start),
            export: Span::new(export_start, keyword_start),
            keyword: Span::new(keyword_start, code.start),
            code,
            semicolon: Span::new(code.end, whole.end),
            name: declared.written_name().to_owned(),
            decorator_names: decorator_names(script, declared),
            is_shared: declared.shared_item().is_some(),
            is_in_list: declared.is_in_list(),
        }
    }

    fn edits(&self, comments: &str, mut code: &str) -> Vec<Edit> {
        if self.is_shared || self.is_in_list {
            code = after_words(after_words(code, &["export"]), &VARIABLE_WORDS).trim_end_matches([';', ',']);
        }
        if self.is_shared {
            return vec![Edit { span: self.code, text: format!("{comments}{code}") }];
        }
        let has_decorators = code.starts_with('@');
        let unexported = after_words(code, &EXPORT_WORDS);
        // After decorators or a helper, the new text's own `export` is not at its start.
        let exports_later =
            (has_decorators || self.name.is_empty()) && code.split_whitespace().any(|word| word == "export");
        let has_export = unexported != code || exports_later;
        let unmodified = after_words(unexported, &["abstract", "async"]);
        let keyword = first_word(unmodified);
        let is_block = BLOCK_WORDS.contains(&keyword);
        let has_keyword = is_block || after_words(after_words(unmodified, &VARIABLE_WORDS), &TYPE_WORDS) != unmodified;
        let removal = |span: Span, is_removed: bool| is_removed.then(|| Edit { span, text: String::new() });
        let edits = [
            removal(self.jsdoc, comments.contains("/**")),
            Some(Edit { span: Span::empty(self.jsdoc.end), text: comments.to_owned() }),
            removal(self.decorators, has_decorators),
            removal(self.export, has_export),
            removal(self.keyword, has_export || has_keyword),
            Some(Edit { span: self.code, text: code.to_owned() }),
            removal(self.semicolon, code.ends_with(';') || (is_block && code.ends_with('}'))),
        ];
        edits.into_iter().flatten().filter(|edit| !edit.span.is_empty() || !edit.text.is_empty()).collect()
    }

    /// Looks at the declarations that now stand at `written`, in place of the old one.
    fn check(&self, script: &Script<'_, '_>, written: Span) -> Result<(), Refusal> {
        let inside = script.nodes.iter().filter(|node| written.contains_inclusive(node.span()));
        let mut declarations = inside.filter_map(|node| Declared::of(script, node));
        let Some(first) = declarations.next().filter(|_| !self.is_shared) else { return Ok(()) };
        let container = script.parent(first.whole).id();
        let is_own = |other: &Declared<'_, '_>| other.written_name() == self.name;
        let has_preamble = self.jsdoc.start < self.keyword.start && !self.name.is_empty();
        let mut later = declarations.filter(|other| script.parent(other.whole).id() == container);
        if has_preamble && !is_own(&first) && later.any(|other| is_own(&other)) {
            return Err(Refusal::MisplacesPreamble);
        }
        let kept = decorator_names(script, &first);
        let dropped: Vec<_> = self.decorator_names.iter().filter(|name| !kept.contains(name)).cloned().collect();
        if dropped.is_empty() { Ok(()) } else { Err(Refusal::DropsDecorators(dropped)) }
    }
}

fn decorator_names(script: &Script<'_, '_>, declared: &Declared<'_, '_>) -> Vec<String> {
    let written = declared.decorators().iter().map(|decorator| script.source(decorator.expression.span()));
    written.filter_map(|call| call.split(['(', '<']).next()).map(str::to_owned).collect()
}

fn after_comments(mut code: &str) -> &str {
    while let Some(closer) =
        [("/*", "*/"), ("//", "\n")].iter().find_map(|(opener, closer)| code.starts_with(opener).then_some(closer))
    {
        code = code[2..].split_once(closer).map_or("", |(_, rest)| rest.trim_start());
    }
    code
}

/// A word counts only before more code, since a member can be named `type` or `default`.
fn after_words<'t>(mut code: &'t str, words: &[&str]) -> &'t str {
    while let Some((word, rest)) = code.split_once(char::is_whitespace)
        && words.contains(&word)
        && !rest.trim_start().starts_with(['=', ':'])
    {
        code = rest.trim_start();
    }
    code
}
