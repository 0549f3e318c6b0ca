//! Serena reads `.gitignore` files from the project's root downwards. This rewrites git's other rules, those of the
//! folders above the project and `.git/info/exclude`, so that they hold from the project's root.

use std::path::Path;

use globset::Glob;

/// In order of rising precedence.
pub fn inherited(workspace: &Path, project: &Path) -> Vec<String> {
    let lines = |file: &Path| -> Vec<String> {
        let text = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
        String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
    };
    let mut above: Vec<&Path> =
        project.ancestors().skip(1).take_while(|folder| folder.starts_with(workspace)).collect();
    above.reverse();
    let files =
        [(workspace, ".git/info/exclude")].into_iter().chain(above.into_iter().map(|folder| (folder, ".gitignore")));
    let mut patterns = Vec::new();
    for (folder, file) in files {
        let way: Vec<_> =
            project.strip_prefix(folder).into_iter().flatten().map(|name| name.to_string_lossy()).collect();
        let way: Vec<&str> = way.iter().map(AsRef::as_ref).collect();
        patterns.extend(lines(&folder.join(file)).iter().flat_map(|line| rebase(line, &way)));
    }
    // Serena gives our patterns the last word, and git gives it to the nearer file.
    if !patterns.is_empty() {
        patterns.extend(lines(&project.join(".gitignore")).iter().flat_map(|line| rebase(line, &[])));
    }
    patterns
}

/// What one `.gitignore` line means in the folder that `way` leads to.
pub fn rebase(line: &str, way: &[&str]) -> Vec<String> {
    let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
    let (negation, pattern) = line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
    if pattern.is_empty() || line.starts_with('#') {
        return Vec::new();
    }
    let (pattern, only_folders) = pattern.strip_suffix('/').map_or((pattern, ""), |pattern| (pattern, "/"));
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
