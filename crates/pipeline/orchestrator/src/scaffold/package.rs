//! `pypi:NAME` or `npm:NAME`, and which of its programs is the server.

use std::str::FromStr;

use catalog::python_name;
use locks::{Language, Program};
use report::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Registry {
    Pypi,
    Npm,
}

impl Registry {
    /// Before a package's name, and as the table of its pins.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pypi => "pypi",
            Self::Npm => "npm",
        }
    }

    pub fn language(self) -> Language {
        match self {
            Self::Pypi => Language::Python,
            Self::Npm => Language::Node,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub registry: Registry,
    /// As written, so with any `[EXTRA]`.
    pub written_name: String,
    /// `*` if none were given.
    pub versions: String,
}

impl FromStr for Package {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || {
            Error::usage(format!("`{text}` does not name a package"))
                .hint("write `pypi:NAME`, `pypi:NAME==VERSION`, `npm:NAME`, `npm:NAME@VERSION` or `./FOLDER`")
        };
        let (registry, rest) = match text.split_once(':') {
            Some(("pypi", rest)) => (Registry::Pypi, rest),
            Some(("npm", rest)) => (Registry::Npm, rest),
            _ => return Err(invalid()),
        };
        // An npm scope starts with `@` too.
        let separator = rest.char_indices().skip(1).find(|(_, c)| "@=<>!~".contains(*c));
        let (name, versions) = rest.split_at(separator.map_or(rest.len(), |(index, _)| index));
        let versions = match versions.strip_prefix('@').unwrap_or(versions) {
            "" | "latest" => "*",
            other => other,
        };
        let is_valid = match registry {
            // The lock reads these itself.
            Registry::Pypi => !name.is_empty(),
            // With a `/` or a `:`, npm would take the versions for a repository or a file.
            Registry::Npm => {
                is_npm_name(name)
                    && !versions.contains(['/', ':'])
                    && !versions.starts_with('.')
                    && !versions.starts_with("==")
            }
        };
        is_valid.then(|| Self { registry, written_name: name.into(), versions: versions.into() }).ok_or_else(invalid)
    }
}

fn is_npm_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, own)| is_part(scope) && is_part(own)),
        None => is_part(name),
    }
}

impl Package {
    /// Another package of the same registry, which `text` need not name.
    pub fn sibling(&self, text: &str) -> Result<Self> {
        let prefix = format!("{}:", self.registry.name());
        format!("{prefix}{}", text.strip_prefix(&prefix).unwrap_or(text)).parse()
    }

    /// As a lock has it.
    pub fn name(&self) -> String {
        match self.registry {
            Registry::Pypi => python_name(self.written_name.split('[').next().unwrap_or_default()),
            Registry::Npm => self.written_name.clone(),
        }
    }
}

/// The one that is `wanted`, the only one, the only one with `mcp` in its name, or the package's namesake.
pub fn choose_program<'a>(package: &str, programs: &'a [Program], wanted: Option<&str>) -> Result<&'a Program> {
    let names: Vec<&str> = programs.iter().map(|program| program.name.as_str()).collect();
    if programs.is_empty() {
        return Err(Error::refused(format!("`{package}` names no program to start"))
            .hint("check that this is the server's package, and not a library; or give `--entrypoint`"));
    }
    if let Some(wanted) = wanted {
        let found = programs.iter().find(|program| program.name == wanted);
        return found.ok_or_else(|| Error::unknown("program", wanted, names));
    }
    let own_name = python_name(package.rsplit('/').next().unwrap_or_default());
    let rules: [&dyn Fn(&str) -> bool; 3] =
        [&|_| true, &|name| name.to_lowercase().contains("mcp"), &|name| python_name(name) == own_name];
    for rule in rules {
        if let [only] = programs.iter().filter(|program| rule(&program.name)).collect::<Vec<_>>()[..] {
            return Ok(only);
        }
    }
    Err(Error::usage(format!("`{package}` has several programs: `{}`", names.join("`, `")))
        .hint("name the server with `--program`"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_package_is_read_in_its_registrys_spelling() {
        for (text, name, versions) in [
            ("pypi:Mcp_Server", "mcp-server", "*"),
            ("pypi:a[b]>=1,<2", "a", ">=1,<2"),
            ("pypi:a@1.0", "a", "1.0"),
            ("npm:@scope/a", "@scope/a", "*"),
            ("npm:@scope/a@^1.2", "@scope/a", "^1.2"),
            ("npm:a@latest", "a", "*"),
        ] {
            let package: Package = text.parse().unwrap();
            assert_eq!((package.name().as_str(), package.versions.as_str()), (name, versions));
        }
        for text in [
            "a",
            "cargo:a",
            "pypi:",
            "npm:",
            "npm:@a",
            "npm:a/b",
            "npm:-a",
            "npm:a@file:../b",
            "npm:a@me/b",
            "npm:a==1",
        ] {
            assert_eq!(text.parse::<Package>().unwrap_err().kind, report::Kind::Usage, "{text}");
        }
    }

    #[test]
    fn the_server_is_chosen_only_where_one_program_stands_out() {
        let choose = |names: &[&str], wanted| {
            let programs: Vec<Program> = names.iter().map(|name| Program::on_path(name)).collect();
            let chosen = choose_program("@acme/tool", &programs, wanted).cloned();
            chosen.map_or_else(|error| error.message, |program| program.name)
        };
        assert_eq!(choose(&["x"], None), "x");
        assert_eq!(choose(&["tool", "tool-mcp"], None), "tool-mcp");
        assert_eq!(choose(&["x", "tool"], None), "tool");
        assert_eq!(choose(&["x", "tool"], Some("x")), "x");
        assert_eq!(choose(&["x", "y"], Some("z")), "unknown program `z`");
        assert_eq!(choose(&["x", "y"], None), "`@acme/tool` has several programs: `x`, `y`");
        assert_eq!(choose(&[], None), "`@acme/tool` names no program to start");
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn an_npm_package_is_never_an_option_or_a_place(rest in r"[aé@/:.\-=1]{0,7}") {
            if let Ok(package) = format!("npm:{rest}").parse::<Package>() {
                prop_assert!(!package.name().starts_with(['-', '.', '/']) && !package.versions.contains(['/', ':']));
            }
        }
    }
}
