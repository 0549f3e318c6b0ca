//! Looks at the tokens of one tag from any position, where the parser reads them from the first to the last.

use crate::value::SourceText;

use std::ops::Range;

use super::Parser;
use super::lexer::{Tag, Token};
use crate::value::Node;

/// After one of these, a bracket opens a group and not a call's arguments.
const WORDS_BEFORE_GROUPS: [&str; 9] = ["and", "do", "elseif", "if", "in", "not", "or", "with", "xor"];

pub struct Tokens<'t, 'a> {
    pub source: &'t SourceText<'a>,
    pub tag: &'t Tag<'a>,
}

impl<'a> Tokens<'_, 'a> {
    pub fn count(&self) -> usize {
        self.tag.tokens.len()
    }

    fn token(&self, index: usize) -> Option<&Token<'a>> {
        self.tag.tokens.get(index).map(|entry| &entry.0)
    }

    pub fn name(&self, index: usize) -> Option<&'a str> {
        if let Token::Name(name) = self.token(index)? { Some(name) } else { None }
    }

    pub fn is(&self, index: usize, sign: &str) -> bool {
        matches!(self.token(index), Some(Token::Punctuation(found)) if *found == sign)
    }

    pub fn follows(&self, index: usize, sign: &str) -> bool {
        index > 0 && self.is(index - 1, sign)
    }

    /// Whether the name there is a function's, and not a filter's or a method's.
    pub fn is_function(&self, index: usize) -> bool {
        self.is(index + 1, "(") && !["|", ".", "?."].iter().any(|sign| self.follows(index, sign))
    }

    fn parser(&self, range: Range<usize>) -> Parser<'a> {
        let tokens = self.tag.tokens.get(range).unwrap_or_default();
        Parser { source: self.source.clone(), tokens: tokens.iter().rev().cloned().collect(), ..Parser::default() }
    }

    /// The expression that begins there.
    pub fn expression(&self, start: usize) -> Node {
        self.parser(start..self.count()).expression()
    }

    /// Those of the function or filter whose name is there.
    pub fn arguments(&self, name: usize) -> Node {
        if !self.is(name + 1, "(") {
            return Node::default();
        }
        Node::array(self.tag.span, self.parser(name + 2..self.count()).items(Some(")")))
    }

    /// What the filter whose name is there is applied to, if that is a text or a group.
    pub fn filtered(&self, name: usize) -> Option<Node> {
        let last = name.checked_sub(2)?;
        let first = match self.token(last)? {
            Token::Literal(..) if !self.follows(last, ".") => last,
            Token::Punctuation(")") => self.group_start(last)?,
            _ => return None,
        };
        Some(self.parser(first..last + 1).expression())
    }

    fn group_start(&self, closing: usize) -> Option<usize> {
        let mut depth = 0;
        let opening = (0..=closing).rev().find(|index| {
            depth += i32::from(self.is(*index, ")")) - i32::from(self.is(*index, "("));
            depth == 0
        })?;
        let word = opening.checked_sub(1).and_then(|before| self.name(before));
        // `{% block title (…) %}`
        let follows_block_name = opening == 2 && self.tag.is_statement && self.name(0) == Some("block");
        (follows_block_name || word.is_none_or(|word| WORDS_BEFORE_GROUPS.contains(&word))).then_some(opening)
    }

    /// Gives the name there as a text.
    pub fn word(&self, index: usize) -> Option<Node> {
        let (Token::Name(_), span) = self.tag.tokens.get(index)? else { return None };
        Some(self.source.word(*span))
    }
}
