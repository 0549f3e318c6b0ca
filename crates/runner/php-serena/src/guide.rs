//! A few sentences that tell an agent when to choose this server. They stand between two marks, so the rest of their
//! file is the user's.

use std::path::Path;

use report::{Error, Result};
use runner::clients::Client;

use crate::launch::Setup;
use crate::settings::Interface;

const BEGIN: &str = "<!-- php-serena:begin -->";
const END: &str = "<!-- php-serena:end -->";

const SKILL_HEADER: &str = "\
---
name: php-serena
description: Use in PHP and Symfony code to find a declaration, its callers or implementations, or what a URL, service \
or template leads to.
---
";
const PURPOSE: &str = "\
For PHP and Symfony code, ask the `php-serena` MCP server before you search text or read whole files. It resolves
types, so it tells methods of the same name apart, and it follows routes, services and templates. Text search is still
right for comments and plain strings. Call `initial_instructions` once, first.";
const REPL_QUERIES: &str = "\
Then send Python to `serena_repl`, such as `s.lsp.find_referencing_symbols('Lamp::light')` or
`s.symfony.match_route('/lamps/1')`.";
const EDITING: &str = "\
Rename symbols through it too. A rename with uncertain places writes nothing and waits: read those places, and pass
the true ones, or `[]`, to `rename_uncertain`, which applies the whole edit.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Guide {
    /// A skill, which the agent loads when it needs it
    Skill,
    /// A paragraph in `AGENTS.md`, or in the client's own file of that kind
    Paragraph,
}

impl Guide {
    /// Relative to `workspace`.
    pub fn file(self, client: Client, workspace: &Path) -> &'static str {
        match (self, client) {
            (Self::Skill, Client::ClaudeCode) => ".claude/skills/php-serena/SKILL.md",
            (Self::Skill, _) => ".agents/skills/php-serena/SKILL.md",
            // A new `CLAUDE.md` would be read in place of the project's `AGENTS.md`.
            (Self::Paragraph, Client::ClaudeCode) if workspace.join("CLAUDE.md").exists() => "CLAUDE.md",
            (Self::Paragraph, Client::Gemini) => "GEMINI.md",
            (Self::Paragraph, _) => "AGENTS.md",
        }
    }

    /// `text` with the guide in place of an earlier one, or else at its end.
    pub fn merged(self, text: &str, setup: &Setup) -> Result<String> {
        let text = if self == Self::Skill && text.is_empty() { SKILL_HEADER } else { text };
        with_block(text, &sentences(setup))
    }
}

pub fn is_in(text: &str) -> bool {
    text.contains(BEGIN)
}

fn sentences(setup: &Setup) -> String {
    let mut parts = vec![PURPOSE];
    if setup.interface == Interface::Repl {
        parts.push(REPL_QUERIES);
    }
    if setup.settings.is_writable() {
        parts.push(EDITING);
    }
    parts.join("\n")
}

fn with_block(text: &str, sentences: &str) -> Result<String> {
    let block = format!("{BEGIN}\n{sentences}\n{END}");
    let places = |mark| text.match_indices(mark).map(|(place, _)| place).collect::<Vec<_>>();
    match (&places(BEGIN)[..], &places(END)[..]) {
        ([], []) => Ok(format!("{text}{}{block}\n", gap_after(text))),
        (&[begin], &[end]) if begin < end => Ok([&text[..begin], &block, &text[end + END.len()..]].concat()),
        _ => Err(Error::usage(format!("it does not have one `{BEGIN}` and then one `{END}`"))
            .hint("remove those marks and the text between them, then run the command again")),
    }
}

/// What puts one empty line after `text`.
fn gap_after(text: &str) -> &'static str {
    if text.is_empty() || text.ends_with("\n\n") {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_is_added_once_and_then_replaced_where_it_stands() {
        let added = with_block("# Rules", "old").unwrap();
        assert_eq!(added, format!("# Rules\n\n{BEGIN}\nold\n{END}\n"));
        let replaced = with_block(&format!("{added}Mine.\n"), "new").unwrap();
        assert_eq!(replaced, format!("# Rules\n\n{BEGIN}\nnew\n{END}\nMine.\n"));
    }

    #[test]
    fn marks_that_do_not_pair_are_refused() {
        for marks in [&[BEGIN][..], &[END], &[END, BEGIN], &[BEGIN, END, BEGIN, END]] {
            assert!(with_block(&marks.join("\n"), "new").is_err(), "{marks:?}");
        }
    }
}
