//! Twig's tags as tokens, and the text around them.

use super::MOST_DEPTH;
use super::html::COMPUTED;

#[derive(Debug, Clone, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string or a number.
    Text(String),
    Sign(&'a str),
}

pub struct Tag<'a> {
    /// `{% … %}`, and not `{{ … }}`.
    pub is_statement: bool,
    pub line: u32,
    /// Each with its line.
    pub tokens: Vec<(Token<'a>, u32)>,
}

#[derive(Default)]
pub struct Lexed<'a> {
    pub tags: Vec<Tag<'a>>,
    /// Line for line the template, with [`COMPUTED`] for what is printed and blanks for all other tags.
    pub html: String,
    pub error: Option<(u32, String)>,
}

const LONG_SIGNS: [&str; 11] = ["...", "<=>", "..", "?:", "??", "?.", "=>", "==", "!=", "<=", ">="];

struct Lexer<'a> {
    rest: &'a str,
    line: u32,
    tokens: Vec<(Token<'a>, u32)>,
}

pub fn lex(source: &str) -> Lexed<'_> {
    let (mut lexer, mut lexed) = (Lexer { rest: source, line: 1, tokens: Vec::new() }, Lexed::default());
    loop {
        let is_tag = |at: &usize| matches!(lexer.rest.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#'));
        let next = lexer.rest.match_indices('{').map(|(at, _)| at).find(is_tag);
        lexed.html += lexer.take(next.unwrap_or(lexer.rest.len()));
        if next.is_none() {
            return lexed;
        }
        let (start, line, opening) = (lexer.rest, lexer.line, lexer.take(2));
        if let Err(reason) = lexer.tag(opening) {
            return Lexed { error: Some((line, reason)), ..lexed };
        }
        let blank = if opening == "{{" { COMPUTED } else { ' ' };
        lexed
            .html
            .extend(start[..start.len() - lexer.rest.len()].chars().map(|it| if it == '\n' { it } else { blank }));
        if opening != "{#" {
            lexed.tags.push(Tag { is_statement: opening == "{%", line, tokens: std::mem::take(&mut lexer.tokens) });
        }
    }
}

impl<'a> Lexer<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count() as u32);
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|it| !is_wanted(it)).unwrap_or(self.rest.len()))
    }

    fn push(&mut self, token: Token<'a>) {
        self.tokens.push((token, self.line));
    }

    fn tag(&mut self, opening: &str) -> Result<(), String> {
        if opening == "{#" {
            self.take(self.rest.find("#}").ok_or("a comment is not closed")? + 2);
            return Ok(());
        }
        self.take(usize::from(self.rest.starts_with(['-', '~'])));
        self.until(if opening == "{{" { "}}" } else { "%}" }, 0)?;
        if opening == "{%" && matches!(self.tokens[..], [(Token::Name("verbatim"), _)]) {
            let is_end =
                |at: &usize| self.rest[at + 2..].trim_start_matches(['-', '~']).trim_start().starts_with("endverbatim");
            let end = self.rest.match_indices("{%").map(|(at, _)| at).find(is_end).ok_or("`verbatim` is not closed")?;
            self.take(end);
        }
        Ok(())
    }

    /// Reads tokens up to `end`, and takes that too.
    fn until(&mut self, end: &str, depth: usize) -> Result<(), String> {
        if depth > MOST_DEPTH {
            return Err("it is nested too deeply".into());
        }
        loop {
            self.take_while(char::is_whitespace);
            let trim = usize::from(depth == 0 && self.rest.starts_with(['-', '~']));
            if self.rest[trim..].starts_with(end) {
                self.take(trim + end.len());
                return Ok(());
            }
            match self.rest.chars().next().ok_or(format!("`{end}` is missing"))? {
                '#' => _ = self.take_while(|it| it != '\n'),
                quote @ ('\'' | '"') => self.string(quote, depth)?,
                stray @ (')' | ']' | '}') => return Err(format!("found `{stray}` where `{end}` was expected")),
                opening @ ('(' | '[' | '{') => {
                    let closing = [")", "]", "}"]["([{".find(opening).unwrap_or_default()];
                    let opening = self.take(1);
                    self.push(Token::Sign(opening));
                    self.until(closing, depth + 1)?;
                    self.push(Token::Sign(closing));
                }
                first if is_in_name(first) => {
                    let word = self.take_while(is_in_name);
                    self.push(if first.is_ascii_digit() { Token::Text(word.to_owned()) } else { Token::Name(word) });
                }
                _ => {
                    let sign =
                        self.take(LONG_SIGNS.iter().find(|it| self.rest.starts_with(**it)).map_or(1, |it| it.len()));
                    self.push(Token::Sign(sign));
                }
            }
        }
    }

    /// `"a#{b}c"` becomes `"a" ~ (b) ~ "c"`.
    fn string(&mut self, quote: char, depth: usize) -> Result<(), String> {
        let (mut text, line) = (String::new(), self.line);
        self.take(1);
        loop {
            text += self.take_while(|it| it != quote && it != '\\' && it != '#');
            let mut next = self.rest.chars();
            match (next.next().ok_or("a string is not closed")?, next.next()) {
                ('\\', Some(escaped)) => text += &self.take(1 + escaped.len_utf8())[1..],
                ('#', Some('{')) if quote == '"' => {
                    self.take(2);
                    let before = [Token::Text(std::mem::take(&mut text)), Token::Sign("~"), Token::Sign("(")];
                    before.into_iter().for_each(|token| self.push(token));
                    self.until("}", depth + 1)?;
                    [")", "~"].into_iter().for_each(|sign| self.push(Token::Sign(sign)));
                }
                (first, _) if first == quote => {
                    self.take(1);
                    self.tokens.push((Token::Text(text), line));
                    return Ok(());
                }
                _ => text += self.take(1),
            }
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}
