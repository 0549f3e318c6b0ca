//! The names in a `.env` file. The values can be secrets, and so can the further lines of a quoted one.

use crate::text::BYTE_ORDER_MARK;
use crate::value::SourceText;

use crate::value::Node;

pub fn parse(source: &SourceText<'_>) -> Node {
    let mut names = Node::default();
    let mut open_quote = None;
    for line in source.text.trim_start_matches(BYTE_ORDER_MARK).lines() {
        if let Some(quote) = open_quote {
            if has_closing_quote(line, quote) {
                open_quote = None;
            }
            continue;
        }
        let assignment = line.trim_start().trim_start_matches("export ");
        let Some((name, value)) = assignment.split_once('=') else { continue };
        if !is_variable_name(name) {
            continue;
        }
        names.push(source.word(source.span_of(name)));
        if let Some(quote @ ('\'' | '"')) = value.chars().next()
            && !has_closing_quote(&value[1..], quote)
        {
            open_quote = Some(quote);
        }
    }
    names
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn has_closing_quote(text: &str, quote: char) -> bool {
    text.replace("\\\"", "").contains(quote)
}
