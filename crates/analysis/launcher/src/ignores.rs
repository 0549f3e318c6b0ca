//! Serena reads `.gitignore` files from the project's root downwards. This rewrites git's other rules, those of the
//! folders above the project and `.git/info/exclude`, so that they hold from the project's root.

use std::path::Path;

use globset::Glob;

use crate::BYTE_ORDER_MARK;

/// In order of rising precedence.
pub fn inherited(workspace: &Path, project: &Path) -> Vec<String> {
    let above_project = project.ancestors().skip(1).take_while(|folder| folder.starts_with(workspace));
    let mut innermost_first: Vec<_> = above_project.map(|folder| (folder, ".gitignore")).collect();
    innermost_first.push((workspace, ".git/info/exclude"));

    let mut patterns = Vec::new();
    for (folder, file) in innermost_first.into_iter().rev() {
        let to_project = project.strip_prefix(folder).unwrap_or(Path::new("")).to_string_lossy();
        let way: Vec<&str> = to_project.split_terminator('/').collect();
        patterns.extend(rebase_file(&folder.join(file), &way));
    }
    // Serena gives our patterns the last word, and git gives it to the nearer file.
    if !patterns.is_empty() {
        patterns.extend(rebase_file(&project.join(".gitignore"), &[]));
    }
    patterns
}

fn rebase_file(file: &Path, way: &[&str]) -> Vec<String> {
    // Reading a FIFO would wait for ever.
    if !file.is_file() {
        return Vec::new();
    }
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.trim_start_matches(BYTE_ORDER_MARK).lines().flat_map(|line| rebase(line, way)).collect()
}

/// What one `.gitignore` line means in the folder that `way` leads to.
pub fn rebase(line: &str, way: &[&str]) -> Vec<String> {
    let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
    let (negation, pattern) = match line.strip_prefix('!') {
        Some(pattern) => ("!", pattern),
        None => ("", line),
    };
    if pattern.is_empty() || line.starts_with('#') {
        return Vec::new();
    }
    let (pattern, only_folders) = match pattern.strip_suffix('/') {
        Some(pattern) => (pattern, "/"),
        None => (pattern, ""),
    };
    // Without a slash, a pattern holds at every depth.
    if !pattern.contains('/') {
        return vec![line.to_owned()];
    }
    let segments: Vec<&str> = pattern.split('/').filter(|segment| !segment.is_empty()).collect();
    // Nothing remains of a rule for the project's own folder: whoever opens that folder wants to see it.
    let remainders = remainders(&segments, way).into_iter().filter(|rest| !rest.is_empty());
    remainders.map(|rest| format!("{negation}/{}{only_folders}", rest.join("/"))).collect()
}

/// What is left of a pattern after each way in which it can match the folders of `way`.
fn remainders<'a>(segments: &'a [&'a str], way: &[&str]) -> Vec<&'a [&'a str]> {
    match (segments, way) {
        (_, []) => vec![segments],
        (["**", rest @ ..], [_, further @ ..]) => {
            let mut found = [remainders(segments, further), remainders(rest, way)].concat();
            found.sort_unstable();
            found.dedup();
            found
        }
        ([segment, rest @ ..], [folder, further @ ..])
            if Glob::new(segment).is_ok_and(|glob| glob.compile_matcher().is_match(folder)) =>
        {
            remainders(rest, further)
        }
        _ => Vec::new(),
    }
}
