//! The types that declarations and their docblocks give.

use php_ast::{Comment, Param, TypeHint, TypeHintKind};

use super::Reader;
use crate::hint;
use crate::value::Hint;

/// Each tag can also be written for one analyser, and is then the more exact.
const TAG_PREFIXES: [&str; 3] = ["@phpstan-", "@psalm-", "@"];

impl Reader<'_> {
    /// What a tag such as `return` or `var` documents. Where it can name a variable, it must not name another.
    pub(super) fn documented(&self, docblock: Option<&Comment<'_>>, tag: &str, variable: Option<&str>) -> Option<Hint> {
        let text = docblock?.text;
        let mut tagged = TAG_PREFIXES.iter().flat_map(|prefix| {
            let after_prefixes = text.split(prefix).skip(1);
            after_prefixes.filter_map(|rest| rest.strip_prefix(tag)?.strip_prefix(char::is_whitespace))
        });
        tagged.find_map(|rest| {
            let (hint, after) =
                hint::read(rest, &|name| self.resolve(self.type_bounds.get(name).map_or(name, String::as_str)));
            let named = after.trim_start().split(|letter: char| letter.is_whitespace() || letter == '*').next();
            let named = named.filter(|word| word.starts_with('$'));
            let is_its_own = named == variable || (tag != "param" && named.is_none());
            (is_its_own && hint != Hint::Unknown).then_some(hint)
        })
    }

    pub(super) fn declare_type_parameters(&mut self, docblock: Option<&Comment<'_>>) {
        self.type_bounds.clear();
        for declaration in docblock.into_iter().flat_map(|docblock| docblock.text.split("@template").skip(1)) {
            let words: Vec<&str> =
                declaration.split_whitespace().skip_while(|word| word.starts_with('-')).take(3).collect();
            if let [name, "of", bound] = words[..]
                && bound.contains(char::is_uppercase)
            {
                self.type_bounds.insert(name.to_owned(), bound.to_owned());
            }
        }
    }

    pub(super) fn type_argument(&self, docblock: Option<&Comment<'_>>) -> Option<Hint> {
        ["extends", "implements"].iter().find_map(|tag| match self.documented(docblock, tag, None)? {
            Hint::Object { element, .. } => element.map(|element| *element),
            _ => None,
        })
    }

    /// A docblock can say what a collection holds. Of one class, PHP's own declaration is the one that is enforced.
    pub(super) fn hint(&self, declared: Option<&TypeHint<'_, '_>>, documented: Option<Hint>) -> Hint {
        match (declared.map(|declared| self.native_hint(declared)).unwrap_or_default(), documented) {
            (Hint::Plain, _) => Hint::Plain,
            (declared @ Hint::Object { .. }, Some(Hint::Object { element: None, .. })) => declared,
            (declared, documented) => documented.unwrap_or(declared),
        }
    }

    pub(super) fn parameter_hint(&self, parameter: &Param<'_, '_>, docblock: Option<&Comment<'_>>) -> Hint {
        let documented =
            docblock.and_then(|_| self.documented(docblock, "param", Some(&format!("${}", parameter.name))));
        let hint = self.hint(parameter.type_hint.as_ref(), documented);
        if parameter.variadic { Hint::List(Box::new(hint)) } else { hint }
    }

    fn native_hint(&self, declared: &TypeHint<'_, '_>) -> Hint {
        match &declared.kind {
            TypeHintKind::Nullable(inner) => self.native_hint(inner),
            TypeHintKind::Union(parts) | TypeHintKind::Intersection(parts) => {
                Hint::Union(parts.iter().map(|part| self.native_hint(part)).collect())
            }
            _ => hint::named(self.text(declared.span), &|name| self.resolve(name)),
        }
    }
}
