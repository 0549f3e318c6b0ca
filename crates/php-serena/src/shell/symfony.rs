//! `query symfony …`, as a call of the facade `s.symfony`.

use report::{Error, Result};
use serde_json::json;

/// Each query with what it takes. `[…]` is optional.
const QUERIES: [(&str, &str); 12] = [
    ("routes", "[NAME] [--env ENV]"),
    ("match_route", "NAME [--method METHOD] [--env ENV]"),
    ("services", "[NAME] [--env ENV]"),
    ("parameters", "[NAME] [--env ENV]"),
    ("env_vars", "[NAME] [--env ENV]"),
    ("templates", "[NAME] [--env ENV]"),
    ("twig_callables", "[NAME] [--env ENV]"),
    ("components", "[NAME] [--env ENV]"),
    ("stimulus", "[NAME] [--env ENV]"),
    ("entry_points", "[--env ENV]"),
    ("usages", "NAME --path FILE"),
    ("check", ""),
];

#[derive(clap::Args, Default, PartialEq)]
pub struct Arguments {
    /// What a `symfony` query is about: a name, an id, a URL or a symbol
    subject: Option<String>,
    /// The Symfony environment of a `symfony` query [default: dev]
    #[arg(long)]
    env: Option<String>,
    /// The HTTP method of `symfony match_route` [default: GET]
    #[arg(long)]
    method: Option<String>,
}

impl Arguments {
    pub fn code(&self, query: Option<&str>, path: Option<&str>) -> Result<String> {
        let (query, names) = (query.unwrap_or_default().replace('-', "_"), QUERIES.map(|it| it.0));
        let Some((_, form)) = QUERIES.iter().find(|known| known.0 == query) else {
            return Err(Error::unknown("Symfony query", &query, names));
        };
        let given = [
            ("NAME", self.subject.as_deref()),
            ("--path", path),
            ("--method", self.method.as_deref()),
            ("--env", self.env.as_deref()),
        ];
        let is_required = |word: &str| form.split(' ').any(|it| it == word);
        if given.iter().any(|(word, value)| if value.is_some() { !form.contains(word) } else { is_required(word) }) {
            let form = format!("symfony {query} {form}");
            return Err(
                Error::usage("the query's arguments do not fit it").hint(format!("write `{}`", form.trim_end()))
            );
        }
        let argument = |(word, value): (&str, Option<&str>)| {
            Some(format!("{}{}", word.strip_prefix("--").map_or(String::new(), |it| format!("{it}=")), json!(value?)))
        };
        let arguments: Vec<String> = given.into_iter().filter_map(argument).collect();
        // A script gets the whole answer, however long.
        Ok(format!("__import__('json').dumps(s.symfony.{query}({}), ensure_ascii=False)", arguments.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_query_takes_its_own_arguments_and_no_others() {
        let code = |query, subject: Option<&str>, path| {
            let arguments = Arguments { subject: subject.map(Into::into), ..Arguments::default() };
            let call = |code: String| code.split("s.symfony.").nth(1).unwrap().replace(", ensure_ascii=False)", "");
            arguments.code(Some(query), path).map_or_else(|error| error.hint.unwrap(), call)
        };
        assert_eq!(code("usages", Some("A/\"b"), Some("a.php")), r#"usages("A/\"b", path="a.php")"#);
        assert_eq!(code("entry-points", None, None), "entry_points()");
        assert_eq!(code("usages", Some("A"), None), "write `symfony usages NAME --path FILE`");
        assert_eq!(code("check", Some("A"), None), "write `symfony check`");
        assert_eq!(code("rotues", None, None), "did you mean `routes`?");
    }
}
