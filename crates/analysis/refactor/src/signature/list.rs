//! A list of parameters or arguments, whose items move with their comments while its layout stays.

use php_ast::Span;
use syntax::php::slice;
use syntax::text::{indentation_at, skip_trivia};

#[derive(Clone, Default)]
pub struct Item {
    /// The comments in front of it, with the white space after them.
    pub before: String,
    pub code: String,
    /// What stands between it and its comma.
    after: String,
    /// The comment at the end of its line.
    remark: String,
}

impl Item {
    pub fn new(code: String) -> Self {
        Self { code, ..Self::default() }
    }
}

#[derive(Default)]
pub struct List {
    /// With its parentheses. It is empty for `new Box`.
    pub span: Span,
    pub items: Vec<Item>,
    /// A comment on the line of the opening parenthesis.
    opening: String,
    /// The white space in front of each item.
    gaps: Vec<String>,
    has_last_comma: bool,
    closing: String,
    /// What begins a further line.
    line_break: String,
}

impl List {
    /// The list follows `head_end`, and its items end at `ends`. `written` gives the text of a part of an item.
    pub fn read(text: &str, head_end: u32, ends: &[u32], mut written: impl FnMut(Span) -> String) -> Option<Self> {
        let code_from = |offset: u32| (text.len() - skip_trivia(&text[offset as usize..]).len()) as u32;
        let has = |offset: u32, sign: char| text[offset as usize..].starts_with(sign);
        let open = code_from(head_end);
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut list = Self { line_break: format!("{line_end}{}    ", indentation_at(text, open)), ..Self::default() };
        if !has(open, '(') {
            list.span = Span::new(head_end, head_end);
            return (ends.is_empty() && !has(open, '}')).then_some(list);
        }
        let mut done = open + 1;
        let remark_at = |done: &mut u32| {
            let trivia = slice(text, Span::new(*done, code_from(*done)));
            let remark = remark_in(trivia);
            *done += remark.len() as u32;
            remark.to_owned()
        };
        list.opening = remark_at(&mut done);
        for &end in ends {
            let start = code_from(done);
            let trivia = slice(text, Span::new(done, start));
            let before = trivia.trim_start();
            list.gaps.push(trivia[..trivia.len() - before.len()].to_owned());
            let code = written(Span::new(start, end));
            let mut item = Item { before: before.to_owned(), code, ..Item::default() };
            let next = code_from(end);
            list.has_last_comma = has(next, ',');
            let trivia = slice(text, Span::new(end, next));
            if list.has_last_comma {
                (item.after, done) = (trivia.to_owned(), next + 1);
            } else if trivia.contains('\n') {
                done = end;
            } else {
                item.after = trivia.trim_end().to_owned();
                done = end + item.after.len() as u32;
            }
            item.remark = remark_at(&mut done);
            list.items.push(item);
        }
        let close = code_from(done);
        list.closing = slice(text, Span::new(done, close)).to_owned();
        list.span = Span::new(open, close + 1);
        has(close, ')').then_some(list)
    }

    pub fn with(&self, items: &[Item]) -> String {
        if items.is_empty() && !self.items.is_empty() && self.opening.is_empty() && self.closing.trim().is_empty() {
            return "()".to_owned();
        }
        if items.is_empty() && self.span.start == self.span.end {
            return String::new();
        }
        let mut text = format!("({}", self.opening);
        let mut remark = &self.opening;
        for (position, item) in items.iter().enumerate() {
            text += &self.after_remark(remark, self.gap(position));
            let has_comma = position + 1 < items.len() || self.has_last_comma;
            text.extend([
                item.before.as_str(),
                &item.code,
                &item.after,
                if has_comma { "," } else { "" },
                &item.remark,
            ]);
            remark = &item.remark;
        }
        text + &self.after_remark(remark, &self.closing) + ")"
    }

    fn gap(&self, position: usize) -> &str {
        match (self.gaps.get(position), &self.gaps[..]) {
            (Some(gap), _) => gap,
            (None, [_, .., last]) => last,
            (None, [only]) if only.contains('\n') => only,
            _ if position == 0 => "",
            _ => " ",
        }
    }

    /// What follows a comment such as `// why` must begin a line.
    fn after_remark(&self, remark: &str, trivia: &str) -> String {
        let begins_line = trivia.trim_start_matches([' ', '\t', '\r']).starts_with('\n');
        if begins_line || remark.is_empty() { trivia.to_owned() } else { self.line_break.clone() + trivia.trim_start() }
    }
}

/// The comments that end the first line of some white space and comments.
fn remark_in(trivia: &str) -> &str {
    let mut rest = trivia;
    while let Some(comment) = rest.trim_start_matches([' ', '\t']).strip_prefix("/*") {
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    rest.find('\n').map_or("", |line_end| trivia[..trivia.len() - rest.len() + line_end].trim_end())
}
