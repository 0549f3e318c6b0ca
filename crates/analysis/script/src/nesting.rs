//! oxc recurses without a limit, and has no hook for one. So a text's depth is estimated before it is parsed.
//!
//! Code nests without brackets too, as in `a = b = c` or `a.b.c`. Each token therefore counts as one level, until a
//! comma or the end of a statement shows that the levels have been left.

/// This allows 2,000 brackets inside each other, or a sum of 25,000 terms.
const MOST_LEVELS: usize = 50_000;
/// A bracket takes the parser through the whole grammar of expressions.
const LEVELS_OF_BRACKET: usize = 25;
/// The deepest accepted text needs about a quarter of this in a debug build. Only what is used takes memory.
pub const STACK_BYTES: usize = 256 << 20;

/// These end the statement before them where semicolons are left out.
const STATEMENT_WORDS: [&[u8]; 5] = [b"const", b"export", b"import", b"let", b"var"];
/// A slash after one of these begins a regular expression.
const OPERATOR_WORDS: [&[u8]; 4] = [b"case", b"else", b"return", b"typeof"];

/// What is known inside one pair of brackets.
#[derive(Default)]
struct Group {
    /// The levels around the group, and its own bracket.
    outer: usize,
    /// The tokens since the last separator.
    tokens: usize,
    /// `else` and JSX's elements stay open across separators.
    lasting: usize,
    /// Each `<` that may have opened type arguments.
    angles: usize,
    is_in_template: bool,
}

impl Group {
    fn levels(&self) -> usize {
        self.outer + self.tokens + self.lasting + self.angles * LEVELS_OF_BRACKET
    }
}

/// Where the text becomes too deep, if it does.
pub fn too_deep_at(text: &str) -> Option<usize> {
    let mut around = Vec::new();
    let mut group = Group::default();
    let mut previous: &[u8] = b";";
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, previous, group.is_in_template));
        rest = after;
        match token {
            [b'/', b'/' | b'*', ..] | [b' ' | b'\t' | b'\r' | b'\n'] => continue,
            [b')' | b']' | b'}', ..] => group = around.pop().unwrap_or(group),
            b"," => group.tokens = 0,
            b";" => (group.tokens, group.angles) = (0, 0),
            b"else" => group.lasting += 1,
            b"<" => (group.lasting, group.angles) = (group.lasting + 1, group.angles + 1),
            b">" => group.angles = group.angles.saturating_sub(1),
            _ if STATEMENT_WORDS.contains(&token) && previous != b"." => {
                (group.tokens, group.angles, group.lasting) = (0, 0, 0);
            }
            _ => group.tokens += 1,
        }
        let is_in_template = matches!(token, [b'`' | b'}', .., b'$', b'{']);
        if is_in_template || matches!(token, b"(" | b"[" | b"{") {
            let inner = Group { outer: group.levels() + LEVELS_OF_BRACKET, is_in_template, ..Group::default() };
            around.push(std::mem::replace(&mut group, inner));
        }
        if group.levels() > MOST_LEVELS {
            return Some(text.len() - rest.len());
        }
        previous = token;
    }
    None
}

fn token_length(rest: &[u8], previous: &[u8], is_in_template: bool) -> usize {
    match rest {
        [b'/', b'/', ..] => rest.iter().position(is_line_end).unwrap_or(rest.len()),
        [b'/', b'*', body @ ..] => body.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |end| end + 4),
        [b'/', ..] if expects_operand(previous) => literal_length(rest),
        [b'\'' | b'"' | b'`', ..] => literal_length(rest),
        [b'}', ..] if is_in_template => literal_length(rest),
        _ => rest.iter().take_while(|byte| is_in_word(byte)).count().max(1),
    }
}

fn expects_operand(previous: &[u8]) -> bool {
    match previous {
        // `</` closes an element of JSX.
        [byte] => !is_in_word(byte) && !b")]}<".contains(byte),
        _ => previous.ends_with(b"${") || OPERATOR_WORDS.contains(&previous),
    }
}

/// The length of a string, of a regular expression, or of a template's text up to its next `${`.
fn literal_length(rest: &[u8]) -> usize {
    let closer = if rest[0] == b'}' { b'`' } else { rest[0] };
    let mut is_in_class = false;
    let mut index = 1;
    while let Some(byte) = rest.get(index) {
        match (closer, &rest[index..]) {
            (_, [b'\\', b'\r', b'\n', ..]) => index += 2,
            (_, [b'\\', ..]) => index += 1,
            (b'`', [b'$', b'{', ..]) => return index + 2,
            (b'/', [b'[' | b']', ..]) => is_in_class = *byte == b'[',
            _ if *byte == closer && !is_in_class => return index + 1,
            _ if closer != b'`' && is_line_end(byte) => return index,
            _ => {}
        }
        index += 1;
    }
    rest.len()
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
