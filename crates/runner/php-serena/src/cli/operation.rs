//! What `query` and `call` ask, as the code of one cell.

use std::io::IsTerminal;
use std::path::PathBuf;

use report::{Error, Result};
use serde_json::json;

/// As the value of `--code` or `--file`.
const STDIN: &str = "-";
/// As Serena's `relative_path`.
const WHOLE_PROJECT: &str = "";
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Name {
    FindSymbol,
    FindReferencingSymbols,
    GetSymbolsOverview,
    Repl,
    Symfony,
}

#[derive(clap::Args)]
pub struct Operation {
    #[arg(value_enum, default_value = "repl")]
    operation: Name,
    /// A symbol, such as `Greeter::greet` or `Greeter/greet`. After `symfony`: `routes`, `match_route`, `services`,
    /// `parameters`, `env_vars`, `templates`, `twig_callables`, `components`, `stimulus`, `translations`,
    /// `entry_points`, `usages` or `check`
    name: Option<String>,
    #[command(flatten)]
    symfony: super::symfony::Arguments,
    /// A file or folder, relative to the project
    #[arg(long, value_name = "FILE")]
    path: Option<String>,
    /// The code of `repl` [default: stdin]
    #[arg(long, allow_hyphen_values = true, conflicts_with = "file")]
    code: Option<String>,
    /// A file with the code of `repl`
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Operation {
    pub fn is_symfony_check(&self) -> bool {
        self.operation == Name::Symfony && self.name.as_deref() == Some("check")
    }

    pub fn code(&self) -> Result<String> {
        if self.operation != Name::Symfony && self.symfony != Default::default() {
            return Err(misfit(Name::Symfony));
        }
        let has_code = self.code.is_some() || self.file.is_some();
        if has_code && self.operation != Name::Repl {
            return Err(misfit(self.operation));
        }
        match (self.operation, self.name.as_deref(), self.path.as_deref()) {
            (Name::FindSymbol, Some(name), path) => {
                let name = python_string(name);
                let path = python_string(path.unwrap_or(WHOLE_PROJECT));
                Ok(format!("s.lsp.find_symbol({name}, relative_path={path}, include_body=True)"))
            }
            (Name::FindReferencingSymbols, Some(name), Some(path)) => {
                Ok(format!("s.lsp.find_referencing_symbols({}, {})", python_string(name), python_string(path)))
            }
            (Name::FindReferencingSymbols, Some(name), None) => {
                Ok(format!("s.lsp.find_referencing_symbols({})", python_string(name)))
            }
            (Name::GetSymbolsOverview, None, Some(path)) => {
                Ok(format!("s.lsp.get_symbols_overview({})", python_string(path)))
            }
            (Name::Symfony, query, path) => self.symfony.code(query, path),
            (Name::Repl, None, None) => self.given_code(),
            _ => Err(misfit(self.operation)),
        }
    }

    fn given_code(&self) -> Result<String> {
        let code = match (self.code.as_deref(), &self.file) {
            (None, Some(file)) if file.as_os_str() != STDIN => fs_err::read_to_string(file),
            (Some(code), _) if code != STDIN => Ok(code.to_owned()),
            // Someone who has forgotten the code gets the error below, and not a wait.
            (None, None) if std::io::stdin().is_terminal() => Ok(String::new()),
            _ => std::io::read_to_string(std::io::stdin()),
        };
        let code = code.map_err(|error| Error::usage(error.to_string()).hint("give the code as UTF-8 text"))?;
        if code.trim().is_empty() {
            return Err(Error::usage("there is no code to run").hint("give `--code`, `--file`, or code on stdin"));
        }
        Ok(code.trim_start_matches(BYTE_ORDER_MARK).to_owned())
    }
}

fn misfit(operation: Name) -> Error {
    let synopsis = match operation {
        Name::FindSymbol => "find_symbol NAME [--path FILE]",
        Name::FindReferencingSymbols => "find_referencing_symbols NAME [--path FILE]",
        Name::GetSymbolsOverview => "get_symbols_overview --path FILE",
        Name::Repl => "repl --code CODE",
        Name::Symfony => "symfony QUERY [NAME]",
    };
    Error::usage("the operation's arguments do not fit it").hint(format!("write `{synopsis}`"))
}

/// A JSON string is a Python string too.
fn python_string(text: &str) -> String {
    json!(text).to_string()
}
