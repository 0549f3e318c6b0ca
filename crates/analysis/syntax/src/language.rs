//! Which parser a file is for.

use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Php,
    Twig,
    Yaml,
    Xml,
    Xliff,
    Json,
    /// JavaScript or TypeScript.
    Script,
    Dotenv,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let name = paths::file_name(path);
        let (_, extension) = name.rsplit_once('.')?;
        match extension {
            "php" => Some(Self::Php),
            "twig" => Some(Self::Twig),
            "yaml" | "yml" => Some(Self::Yaml),
            "xml" => Some(Self::Xml),
            "xlf" | "xliff" => Some(Self::Xliff),
            "json" => Some(Self::Json),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Self::Script),
            _ if name == ".env" || name.starts_with(".env.") => Some(Self::Dotenv),
            _ => None,
        }
    }
}
