//! The jobs, as their TOML file gives them.

use std::collections::BTreeSet;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub application: String,
    pub commit: String,
    pub reading: Reading,
    #[serde(rename = "job")]
    pub jobs: Vec<Job>,
}

/// The cells of documentation that a server's instructions send the model to. Each is read once in a session.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    pub ours: Vec<String>,
    pub stock: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    pub name: String,
    pub question: String,
    pub answer: Answer,
    /// Lines or files that are neither needed nor false, such as the declaration among its callers.
    #[serde(default)]
    pub tolerated: BTreeSet<String>,
    /// Words that a call may hold only after a reply has shown them. That holds for every path too.
    #[serde(default)]
    pub learned: Vec<String>,
    ours: Route,
    stock: Route,
    ripgrep: Route,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Answer {
    /// Each `FILE:LINE`, and no other.
    Lines(BTreeSet<String>),
    /// Each file, and no other.
    Files(BTreeSet<String>),
    Words(Vec<String>),
    /// The text of these lines, which is read from the application.
    Source {
        file: String,
        first: usize,
        last: usize,
    },
    /// Afterwards each `FILE:LINE` has the new name, and no other byte has changed.
    Rename {
        from: String,
        to: String,
        lines: Vec<String>,
    },
}

/// Cells for a server, or shell commands for ripgrep.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// What comes first, to find a path or a name. These replies are counted, and not judged.
    #[serde(default)]
    pub lookups: Vec<String>,
    pub calls: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Tool {
    Ours,
    Stock,
    Ripgrep,
}

impl Tool {
    pub fn title(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Stock => "stock Serena",
            Self::Ripgrep => "ripgrep",
        }
    }
}

impl Job {
    pub fn route(&self, tool: Tool) -> &Route {
        match tool {
            Tool::Ours => &self.ours,
            Tool::Stock => &self.stock,
            Tool::Ripgrep => &self.ripgrep,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The benchmark needs a checkout that CI lacks, so nothing else would show a broken file.
    #[test]
    fn the_committed_jobs_parse() {
        let text = fs_err::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/trials/jobs/kimai.toml")).unwrap();
        assert_eq!(toml::from_str::<Plan>(&text).unwrap().jobs.len(), 10);
    }
}
