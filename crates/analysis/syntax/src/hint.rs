//! Types as docblocks and Twig's `types` write them: `Post[]`, `Collection<int, Post>|null`, `array{post: Post}`.

use crate::value::Hint;

#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "bool", "boolean", "double", "false", "float", "int", "integer", "never", "null", "number", "numeric", "scalar",
    "string", "true", "void",
];
const LISTS: [&str; 5] = ["array", "iterable", "list", "non-empty-array", "non-empty-list"];
const VAGUE: [&str; 4] = ["callable", "mixed", "object", "resource"];
/// No type that people write is nested further.
const MAX_NESTING: usize = 16;

/// The type that `text` begins with, and the rest. `resolve` gives a class's full name.
pub fn read<'t>(text: &'t str, resolve: &dyn Fn(&str) -> String) -> (Hint, &'t str) {
    let mut reader = Reader { rest: text, resolve };
    let hint = reader.union(0);
    (hint, reader.rest)
}

/// A name by itself, as in PHP's own declarations.
pub fn named(name: &str, resolve: &dyn Fn(&str) -> String) -> Hint {
    let keyword = name.to_ascii_lowercase();
    if LISTS.contains(&keyword.as_str()) {
        Hint::List(Box::default())
    } else if PLAIN.contains(&keyword.as_str()) || keyword.ends_with("-string") || keyword.ends_with("-int") {
        Hint::Plain
    } else if VAGUE.contains(&keyword.as_str()) || name.is_empty() || name.contains(['-', '$']) {
        Hint::Unknown
    } else {
        Hint::object(resolve(name))
    }
}

struct Reader<'t, 'r> {
    rest: &'t str,
    resolve: &'r dyn Fn(&str) -> String,
}

impl<'t> Reader<'t, '_> {
    /// A docblock's line begins with `*`.
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '*');
    }

    fn eat(&mut self, sign: &str) -> bool {
        let after = self.rest.strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn eat_spaced(&mut self, sign: &str) -> bool {
        self.skip_space();
        self.eat(sign)
    }

    fn word(&mut self) -> &'t str {
        self.skip_space();
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_\\-".contains(letter);
        let (word, rest) = self.rest.split_at(self.rest.find(|letter| !is_in_word(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn union(&mut self, nesting: usize) -> Hint {
        if nesting > MAX_NESTING {
            return Hint::Unknown;
        }
        let mut parts = vec![self.part(nesting)];
        while self.eat_spaced("|") || self.eat("&") {
            parts.push(self.part(nesting));
        }
        if parts.len() == 1 { parts.remove(0) } else { Hint::Union(parts) }
    }

    fn part(&mut self, nesting: usize) -> Hint {
        self.eat_spaced("?");
        let mut hint = if self.eat("(") {
            let inner = self.union(nesting + 1);
            if self.eat_spaced(")") { inner } else { Hint::Unknown }
        } else {
            let name = self.word();
            self.with_arguments(named(name, self.resolve), nesting)
        };
        for _ in nesting..MAX_NESTING {
            if self.eat("[]") {
                hint = Hint::List(Box::new(hint));
            }
        }
        hint
    }

    fn with_arguments(&mut self, hint: Hint, nesting: usize) -> Hint {
        if self.eat("::") {
            return Hint::Unknown;
        }
        if self.eat("{") {
            return self.shape(nesting).unwrap_or_default();
        }
        if !self.eat("<") {
            return hint;
        }
        let mut last = self.union(nesting + 1);
        while self.eat_spaced(",") {
            last = self.union(nesting + 1);
        }
        let element = Box::new(if self.eat_spaced(">") { last } else { Hint::Unknown });
        match hint {
            Hint::List(_) => Hint::List(element),
            Hint::Object { class, .. } => Hint::Object { class, element: Some(element) },
            other => other,
        }
    }

    fn shape(&mut self, nesting: usize) -> Option<Hint> {
        let mut entries = Vec::new();
        while !self.eat_spaced("}") {
            self.eat("'");
            let key = self.word().to_owned();
            self.eat("'");
            self.eat("?");
            if !self.eat_spaced(":") {
                return None;
            }
            entries.push((key, self.union(nesting + 1)));
            self.eat_spaced(",");
        }
        Some(Hint::Shape(entries))
    }
}
