//! JavaScript and TypeScript, which have a crate of their own.

pub use ::script::*;

use crate::{Facts, Fault, paths};

/// A bundler tries these in their order, for a module that is named without one.
pub const ENDINGS: [&str; 5] = [".js", ".ts", ".mjs", ".jsx", ".tsx"];

pub(crate) fn parse(path: &str, text: &str) -> Facts {
    match stimulus::Facts::read(path, text) {
        Ok(script) => Facts { script: Box::new(script), ..Facts::default() },
        Err(error) => Facts::unreadable(Fault::new(error.line, error.reason)),
    }
}

/// The files that an import in `from` may mean, the likeliest first. A package's module has none.
pub fn imported_paths(from: &str, module: &str) -> Vec<String> {
    let Some(path) = paths::join(paths::folder_of(from), module).filter(|_| module.starts_with('.')) else {
        return Vec::new();
    };
    // TypeScript names a file by the ending that it has once it is compiled.
    let stems = [path.trim_end_matches(".js").to_owned(), format!("{}index", paths::prefix(&path))];
    let with_endings = stems.iter().flat_map(|stem| ENDINGS.map(|ending| format!("{stem}{ending}")));
    [path.clone()].into_iter().chain(with_endings).collect()
}
