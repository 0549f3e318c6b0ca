//! The mistakes in one tag that Twig's own parser refuses. The reader of links is more forgiving, and reads on.

use super::lexer::{Tag, Token};

const NEEDING_AN_ARGUMENT: [&str; 13] =
    ["apply", "block", "do", "elseif", "embed", "extends", "for", "from", "if", "import", "include", "macro", "set"];
const WORD_OPERATORS: [&str; 13] =
    ["and", "ends", "every", "has", "in", "is", "matches", "not", "or", "some", "starts", "with", "xor"];
const CLOSING: [&str; 3] = [")", "]", "}"];

/// `innermost` is the tag that is open around this one.
pub fn fault_in(tag: &Tag<'_>, innermost: Option<&str>) -> Option<String> {
    let tokens: Vec<&Token<'_>> = tag.tokens.iter().map(|(token, _)| token).collect();
    match (tag.is_statement, &tokens[..]) {
        (false, _) => fault_in_expression(&tokens, true),
        (true, [Token::Name(name)]) if NEEDING_AN_ARGUMENT.contains(name) => Some(format!("`{name}` is empty")),
        (true, [Token::Name("elseif"), ..]) if innermost != Some("if") => Some("`elseif` follows no `if`".into()),
        (true, [Token::Name("else")]) if innermost.is_none() => Some("`else` follows no `if` or `for`".into()),
        (true, [Token::Name("for"), rest @ ..]) if !rest.contains(&&Token::Name("in")) => {
            Some("`for` has no `in`".into())
        }
        (true, [Token::Name("if" | "elseif"), condition @ ..]) => fault_in_expression(condition, true),
        (true, [Token::Name(name), rest @ ..]) if NEEDING_AN_ARGUMENT.contains(name) => {
            fault_in_expression(rest, false)
        }
        (true, [Token::Name(_), ..]) => None,
        (true, _) => Some("a tag has no name".into()),
    }
}

/// `is_single_expression` says that the tokens are one expression, and not a tag's several arguments.
fn fault_in_expression(tokens: &[&Token<'_>], is_single_expression: bool) -> Option<String> {
    let is_operator = |token: &Token<'_>| matches!(token, Token::Punctuation(sign) if !CLOSING.contains(sign));
    match tokens {
        [] => return Some("an expression is missing".into()),
        [.., Token::Punctuation(sign)] if !CLOSING.contains(sign) => return Some(format!("nothing follows `{sign}`")),
        [.., before, Token::Name(word @ ("and" | "or" | "in" | "is"))] if !is_operator(before) => {
            return Some(format!("nothing follows `{word}`"));
        }
        _ => {}
    }
    // A test can have two words and an argument without brackets, as in `is divisible by 3`.
    let has_test = tokens.contains(&&Token::Name("is"));
    // `b-and` is read as three tokens.
    let has_bit_operator = tokens
        .windows(3)
        .any(|run| matches!(run, [Token::Name("b"), Token::Punctuation("-"), Token::Name("and" | "or" | "xor")]));
    let needs_operators = is_single_expression && !has_test && !has_bit_operator;
    tokens.windows(2).find_map(|pair| match pair {
        [
            Token::Punctuation(sign @ ("|" | "~" | "+" | "==" | "??")),
            Token::Punctuation(next @ (")" | "]" | "}" | "," | "|")),
        ] => Some(format!("`{next}` follows `{sign}`")),
        [first, second] if needs_operators && ends_operand(first) && is_operand(second) => {
            Some("an operator is missing between two values".into())
        }
        _ => None,
    })
}

fn is_operand(token: &Token<'_>) -> bool {
    match token {
        Token::Name(word) => !WORD_OPERATORS.contains(word),
        Token::Literal(..) => true,
        Token::Punctuation(_) => false,
    }
}

fn ends_operand(token: &Token<'_>) -> bool {
    match token {
        Token::Punctuation(sign) => CLOSING.contains(sign),
        // Twig joins two strings that stand side by side.
        Token::Literal(..) => false,
        name => is_operand(name),
    }
}
