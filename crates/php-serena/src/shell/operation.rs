//! What `query` and `call` ask, as the code of one cell.

use std::io::IsTerminal;
use std::path::PathBuf;

use report::{Error, Result};
use serde_json::json;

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
    /// A symbol's name path, such as `Greeter/greet`. After `symfony`: `routes`, `match_route`, `services`,
    /// `parameters`, `env_vars`, `templates`, `twig_callables`, `components`, `stimulus`, `entry_points`, `usages` or `check`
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
    pub fn code(&self) -> Result<String> {
        let usage =
            |form: &str| Err(Error::usage("the operation's arguments do not fit it").hint(format!("write `{form}`")));
        let has_code = self.code.is_some() || self.file.is_some();
        if self.operation != Name::Symfony && self.symfony != Default::default() {
            return usage("symfony QUERY [NAME]");
        }
        // A JSON string is a Python string too.
        match (self.operation, self.name.as_ref().map(|it| json!(it)), self.path.as_ref().map(|it| json!(it)), has_code)
        {
            (Name::FindSymbol, Some(name), path, false) => {
                Ok(format!("s.lsp.find_symbol({name}, relative_path={}, include_body=True)", path.unwrap_or(json!(""))))
            }
            (Name::FindSymbol, ..) => usage("find_symbol NAME [--path FILE]"),
            (Name::FindReferencingSymbols, Some(name), Some(path), false) => {
                Ok(format!("s.lsp.find_referencing_symbols({name}, {path})"))
            }
            (Name::FindReferencingSymbols, ..) => usage("find_referencing_symbols NAME --path FILE"),
            (Name::GetSymbolsOverview, None, Some(path), false) => Ok(format!("s.lsp.get_symbols_overview({path})")),
            (Name::GetSymbolsOverview, ..) => usage("get_symbols_overview --path FILE"),
            (Name::Symfony, _, _, false) => self.symfony.code(self.name.as_deref(), self.path.as_deref()),
            (Name::Symfony, ..) => usage("symfony QUERY [NAME]"),
            (Name::Repl, None, None, _) => self.given_code(),
            (Name::Repl, ..) => usage("repl --code CODE"),
        }
    }

    fn given_code(&self) -> Result<String> {
        let code = match (self.code.as_deref(), &self.file) {
            (None, Some(file)) if file.as_os_str() != "-" => fs_err::read_to_string(file),
            (Some(code), _) if code != "-" => Ok(code.to_owned()),
            (None, None) if std::io::stdin().is_terminal() => Ok(String::new()),
            _ => std::io::read_to_string(std::io::stdin()),
        };
        let code = code.map_err(|error| Error::usage(error.to_string()).hint("give the code as UTF-8 text"))?;
        if code.trim().is_empty() {
            return Err(Error::usage("there is no code to run").hint("give `--code`, `--file`, or code on stdin"));
        }
        Ok(code.trim_start_matches('\u{feff}').to_owned())
    }
}
