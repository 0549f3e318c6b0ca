//! `query symfony …`, as a call of the facade `s.symfony`.

use report::{Error, Result};
use serde_json::json;

use self::Parameter::{Env, Method, Name, Path, Pattern};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    Name,
    Path,
    Pattern,
    Method,
    Env,
}

impl Parameter {
    fn synopsis(self) -> &'static str {
        match self {
            Name => "NAME",
            Path => "--path FILE",
            Pattern => "--pattern TEXT",
            Method => "--method METHOD",
            Env => "--env ENV",
        }
    }

    fn python_argument(self, value: &str) -> String {
        // A JSON string is a Python string too.
        let value = json!(value);
        match self {
            Name => value.to_string(),
            Path => format!("path={value}"),
            Pattern => format!("pattern={value}"),
            Method => format!("method={value}"),
            Env => format!("env={value}"),
        }
    }
}

struct Query {
    name: &'static str,
    required: &'static [Parameter],
    optional: &'static [Parameter],
}

const QUERIES: [Query; 13] = [
    Query { name: "routes", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "match_route", required: &[Name], optional: &[Method, Env] },
    Query { name: "services", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "parameters", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "env_vars", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "templates", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "twig_callables", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "components", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "stimulus", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "translations", required: &[], optional: &[Name, Pattern, Env] },
    Query { name: "entry_points", required: &[], optional: &[Pattern, Env] },
    Query { name: "usages", required: &[Name], optional: &[Path] },
    Query { name: "check", required: &[], optional: &[] },
];

impl Query {
    fn named(name: &str) -> Result<&'static Self> {
        let name = name.replace('-', "_");
        let found = QUERIES.iter().find(|query| query.name == name);
        found.ok_or_else(|| Error::unknown("Symfony query", &name, QUERIES.map(|query| query.name)))
    }

    fn misfit(&self) -> Error {
        let mut words = vec![self.name.to_owned()];
        words.extend(self.required.iter().map(|parameter| parameter.synopsis().to_owned()));
        words.extend(self.optional.iter().map(|parameter| format!("[{}]", parameter.synopsis())));
        Error::usage("the query's arguments do not fit it").hint(format!("write `symfony {}`", words.join(" ")))
    }
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Arguments {
    /// What a `symfony` query is about: a name, an id, a URL or a symbol
    subject: Option<String>,
    /// Keep the rows of a `symfony` listing that match this
    #[arg(long, value_name = "TEXT")]
    pattern: Option<String>,
    /// The Symfony environment of a `symfony` query [default: dev]
    #[arg(long)]
    env: Option<String>,
    /// The HTTP method of `symfony match_route` [default: GET]
    #[arg(long)]
    method: Option<String>,
}

impl Arguments {
    pub fn code(&self, query: Option<&str>, path: Option<&str>) -> Result<String> {
        let query = Query::named(query.unwrap_or_default())?;
        let given = [
            (Name, self.subject.as_deref()),
            (Path, path),
            (Pattern, self.pattern.as_deref()),
            (Method, self.method.as_deref()),
            (Env, self.env.as_deref()),
        ];
        let mut arguments = Vec::new();
        for (parameter, value) in given {
            let is_required = query.required.contains(&parameter);
            let is_allowed = is_required || query.optional.contains(&parameter);
            match value {
                Some(value) if is_allowed => arguments.push(parameter.python_argument(value)),
                None if !is_required => {}
                _ => return Err(query.misfit()),
            }
        }
        let call = format!("s.symfony.{}({})", query.name, arguments.join(", "));
        // A script gets the whole answer, however long.
        Ok(format!("__import__('json').dumps({call}, ensure_ascii=False)"))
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
        assert_eq!(code("usages", Some("A"), None), r#"usages("A")"#);
        assert_eq!(code("usages", None, None), "write `symfony usages NAME [--path FILE]`");
        assert_eq!(code("check", Some("A"), None), "write `symfony check`");
        assert_eq!(code("rotues", None, None), "did you mean `routes`?");
    }

    #[test]
    fn only_a_listing_takes_a_pattern() {
        let arguments = |subject: Option<&str>| Arguments {
            subject: subject.map(Into::into),
            pattern: Some("blog".into()),
            ..Arguments::default()
        };
        assert!(arguments(None).code(Some("routes"), None).unwrap().contains(r#"routes(pattern="blog")"#));
        for (query, subject) in [("usages", Some("A")), ("match_route", Some("/")), ("check", None)] {
            assert!(arguments(subject).code(Some(query), None).is_err(), "{query}");
        }
    }
}
