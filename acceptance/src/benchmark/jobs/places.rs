//! The files and lines that a reply names, in each tool's own notation.

use std::collections::BTreeSet;

use super::application::Files;
use super::plan::Tool;

pub fn files_in(text: &str, files: &Files) -> BTreeSet<String> {
    let words = text.split(|character| !is_in_path(character));
    words.filter(|word| files.contains_key(*word)).map(str::to_owned).collect()
}

/// Each `FILE:LINE`, counted from 1. A line's number belongs to the file that was last named.
pub fn lines_in(reply: &str, tool: Tool, files: &Files) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    let mut current_file = None;
    let mut offset = 0;
    for piece in reply.split_inclusive(|character| !is_in_path(character)) {
        let word = piece.trim_end_matches(|character| !is_in_path(character));
        let (before, after) = (&reply[..offset], &reply[offset + word.len()..]);
        offset += piece.len();
        if files.contains_key(word) {
            current_file = Some(word);
        }
        let (Some(file), Ok(number)) = (current_file, word.parse::<usize>()) else { continue };
        let line = match tool {
            Tool::Ours if before.ends_with(&format!("{file}:")) || before.ends_with(r#""line": "#) => number,
            // Stock Serena marks the hit among the lines around it, and counts from 0.
            Tool::Stock if before.trim_end().ends_with("  >") && after.starts_with(':') => number + 1,
            Tool::Ripgrep if before.ends_with('\n') && after.starts_with(':') => number,
            _ => continue,
        };
        lines.insert(format!("{file}:{line}"));
    }
    lines
}

pub fn has_word(text: &str, word: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').any(|found| found == word)
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "/._-".contains(character)
}
