//! What a convention's own tests use.

use std::convert::Infallible;

use source::{Files, Project};

use crate::conventions::shared::Models;
use crate::query::Query;

/// The findings of `check` in a project of these files.
pub fn check(files: &[(&str, &str)]) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let project = Project::new(root.path().to_owned(), &[]);
    let Ok(files) = Files::open(project, || Ok::<_, Infallible>(String::new()));
    let report = crate::query::report(&mut Models::new(&php::Model::new(&files)), &Query::Check);
    let line_of = |row: &serde_json::Value| {
        let possible = if row["possible"] == true { "possible " } else { "" };
        format!("{possible}{} {}", row["kind"].as_str().unwrap(), row["name"].as_str().unwrap())
    };
    report.results.iter().map(line_of).collect()
}
