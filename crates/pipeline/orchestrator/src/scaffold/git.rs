//! What git must be told about a root.

use std::io::Write;
use std::path::Path;

use report::Result;

/// Each file's name, why it needs these lines, and the lines.
const RULES: [(&str, &str, &[&str]); 2] = [
    (".gitignore", "These are this machine's own.", &["/out", "/catalog/local/"]),
    (
        ".gitattributes",
        "These files are hashed, so no checkout may convert their line ends.",
        &["/catalog/** -text", "/images/** -text", "/locks/** -text"],
    ),
];

/// Appends what is missing, and keeps every byte that is there.
pub fn add_rules(root: &Path) -> Result<()> {
    for (name, reason, rules) in RULES {
        let path = root.join(name);
        let content = if path.exists() { fs_err::read(&path)? } else { Vec::new() };
        let added = addition(&String::from_utf8_lossy(&content), reason, rules);
        if !added.is_empty() {
            fs_err::OpenOptions::new().create(true).append(true).open(path)?.write_all(added.as_bytes())?;
        }
    }
    Ok(())
}

fn addition(text: &str, reason: &str, rules: &[&str]) -> String {
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect();
    let covers = |line: &str, rule: &str| {
        line.trim_matches('/') == rule.trim_matches('/') || (line == "* -text" && rule.ends_with(" -text"))
    };
    let missing: Vec<&str> =
        rules.iter().copied().filter(|rule| !lines.iter().any(|line| covers(line, rule))).collect();
    if missing.is_empty() {
        return String::new();
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let start = if text.is_empty() || text.ends_with('\n') { "" } else { ending };
    format!("{start}# {reason}{ending}{}{ending}", missing.join(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_missing_rules_are_added_on_lines_of_their_own() {
        let added = |text| addition(text, "Why.", &["/out", "/local/"]);
        assert_eq!(added(""), "# Why.\n/out\n/local/\n");
        assert_eq!(added("\u{feff}out/\r\n.env"), "\r\n# Why.\r\n/local/\r\n");
        assert_eq!(added("/out\n/local\n"), "");
    }
}
