//! Whether a tool did a job right. It did if there is no fault.

use std::collections::BTreeSet;

use serde_json::json;

use super::agent::Exchange;
use super::application::Files;
use super::places::{files_in, has_word, lines_in};
use super::plan::{Answer, Job, Tool};
use crate::outcome::{Outcome, ensure};

/// What follows this in our reply is offered as an answer, but not as a certain one.
const UNCERTAIN: &str = "These places may";
/// What follows this is all that the server could not read, whatever the question was. It answers nothing.
const UNRESOLVED: &str = r#""unresolved""#;

pub struct Attempt<'a> {
    pub job: &'a Job,
    pub tool: Tool,
    pub lookups: &'a [Exchange],
    pub calls: &'a [Exchange],
    pub before: &'a Files,
    pub after: &'a Files,
}

impl Attempt<'_> {
    /// An error is a fault of the job's own data.
    pub fn faults(&self) -> Outcome<Vec<String>> {
        let mut faults = self.foreknowledge();
        let mut expected_files = self.before.clone();
        match &self.job.answer {
            Answer::Lines(right) => faults.extend(self.compare(right, |text| lines_in(text, self.tool, self.before))),
            Answer::Files(right) => faults.extend(self.compare(right, |text| files_in(text, self.before))),
            Answer::Words(right) => {
                let is_shown = |word: &str| self.calls.iter().any(|exchange| has_word(&exchange.reply, word));
                faults.extend(right.iter().filter(|word| !is_shown(word)).map(|word| format!("misses `{word}`")));
            }
            Answer::Source { file, first, last } => {
                let lines = lines_of(self.before, file)?;
                ensure((1..=*last).contains(first) && *last <= lines.len(), format!("`{file}` lacks these lines"))?;
                let missed = (*first..=*last).find(|number| !self.shows_source(lines[number - 1].trim()));
                faults.extend(missed.map(|number| format!("misses `{file}:{number}`")));
            }
            Answer::Rename { from, to, lines } => {
                for place in lines {
                    rename_in_line(&mut expected_files, place, from, to)?;
                }
            }
        }
        let names: BTreeSet<&String> = expected_files.keys().chain(self.after.keys()).collect();
        let wrong_files = names.into_iter().filter(|name| expected_files.get(*name) != self.after.get(*name));
        faults.extend(wrong_files.map(|name| format!("leaves `{name}` wrong")));
        Ok(faults)
    }

    /// A script could otherwise go on to the right answer after a reply that gave no way to it.
    fn foreknowledge(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let mut known = self.job.question.clone();
        for Exchange { call, reply } in self.lookups.iter().chain(self.calls) {
            let (used_files, known_files) = (files_in(call, self.before), files_in(&known, self.before));
            let unknown_words = self.job.learned.iter().filter(|word| has_word(call, word) && !has_word(&known, word));
            let unknown = used_files.difference(&known_files).chain(unknown_words);
            faults.extend(unknown.map(|name| format!("uses `{name}`, which no reply had shown")));
            known = format!("{known}\n{reply}");
        }
        faults
    }

    fn compare(&self, right: &BTreeSet<String>, items_in: impl Fn(&str) -> BTreeSet<String>) -> Vec<String> {
        let (mut shown, mut claimed) = (BTreeSet::new(), BTreeSet::new());
        for exchange in self.calls {
            // That list ends with its line of JSON. Warnings can follow.
            let lines: Vec<&str> = exchange.reply.lines().map(|line| up_to(line, UNRESOLVED)).collect();
            let offered = &lines.join("\n");
            shown.extend(items_in(offered));
            // A text search claims nothing: its hits are for the model to sort.
            let is_text_search = matches!(self.tool, Tool::Ripgrep) || exchange.call.contains("search_for_pattern(");
            if !is_text_search {
                claimed.extend(items_in(up_to(offered, UNCERTAIN)));
            }
        }
        let missed = right.difference(&shown).map(|item| format!("misses `{item}`"));
        let invented = claimed.difference(right).filter(|item| !self.job.tolerated.contains(*item));
        missed.chain(invented.map(|item| format!("wrongly gives `{item}`"))).collect()
    }

    /// As it is, or inside a JSON string.
    fn shows_source(&self, line: &str) -> bool {
        let quoted = json!(line).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        self.calls.iter().any(|exchange| exchange.reply.contains(line) || exchange.reply.contains(escaped))
    }
}

fn up_to<'a>(text: &'a str, heading: &str) -> &'a str {
    text.split_once(heading).map_or(text, |(before, _)| before)
}

/// Each with its line break.
fn lines_of(files: &Files, file: &str) -> Outcome<Vec<String>> {
    let content = files.get(file).ok_or_else(|| format!("the application has no `{file}`"))?;
    Ok(std::str::from_utf8(content)?.split_inclusive('\n').map(str::to_owned).collect())
}

fn rename_in_line(files: &mut Files, place: &str, from: &str, to: &str) -> Outcome {
    let (file, number) = place.split_once(':').ok_or_else(|| format!("`{place}` is not `FILE:LINE`"))?;
    let mut lines = lines_of(files, file)?;
    let index = number.parse::<usize>()?.checked_sub(1);
    let line = index.and_then(|index| lines.get_mut(index)).ok_or_else(|| format!("there is no `{place}`"))?;
    ensure(line.matches(from).count() == 1, format!("`{place}` does not hold `{from}` just once"))?;
    *line = line.replace(from, to);
    files.insert(file.to_owned(), lines.concat().into_bytes());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAMP: &str = "function light() {\n    echo \"on\";\n}\n";
    const ROOM: &str = "$lamp->light();\n$fire->light();\n";
    const ONE_CALLER: &str = "answer.lines = ['src/Room.php:1']\ntolerated = ['src/Lamp.php:1']";

    fn project(lamp: &str, room: &str) -> Files {
        Files::from([("src/Lamp.php".to_owned(), lamp.into()), ("src/Room.php".to_owned(), room.into())])
    }

    fn faults(answer: &str, tool: Tool, exchanges: &[(&str, &str)], after: &Files) -> Vec<String> {
        let routes = "ours.calls = []\nstock.calls = []\nripgrep.calls = []";
        let job = toml::from_str(&format!("name = ''\nquestion = ''\n{answer}\n{routes}")).unwrap();
        let calls: Vec<_> =
            exchanges.iter().map(|&(call, reply)| Exchange { call: call.into(), reply: reply.into() }).collect();
        let before = project(LAMP, ROOM);
        Attempt { job: &job, tool, lookups: &[], calls: &calls, before: &before, after }.faults().unwrap()
    }

    #[track_caller]
    fn check(answer: &str, tool: Tool, reply: &str, expected: &[&str]) {
        assert_eq!(faults(answer, tool, &[("", reply)], &project(LAMP, ROOM)), expected);
    }

    #[test]
    fn lines_are_read_in_each_notation() {
        let moved = ["misses `src/Room.php:1`", "wrongly gives `src/Room.php:2`"];
        check(ONE_CALLER, Tool::Ours, "src/Lamp.php:1 light\nsrc/Room.php:1 enter: f(2)", &[]);
        check(ONE_CALLER, Tool::Ours, "src/Room.php:2 enter: f(1)", &moved);
        check(ONE_CALLER, Tool::Stock, r#"{"src/Room.php": "  >   0:a\n...   1:b"}"#, &[]);
        check(ONE_CALLER, Tool::Stock, r#"{"src/Room.php": "...   0:a\n  >   1:b"}"#, &moved);
        check(ONE_CALLER, Tool::Ripgrep, "src/Room.php\n1:a\n", &[]);
        check(ONE_CALLER, Tool::Ripgrep, "src/Room.php\n11:a\n", &["misses `src/Room.php:1`"]);
    }

    #[test]
    fn a_false_hit_counts_only_where_it_is_claimed() {
        check(ONE_CALLER, Tool::Ours, "src/Room.php:1 a\nsrc/Room.php:2 b", &["wrongly gives `src/Room.php:2`"]);
        check(ONE_CALLER, Tool::Ours, "src/Room.php:1 a\nThese places may use it too:\nsrc/Room.php:2 b", &[]);
        check(ONE_CALLER, Tool::Ripgrep, "src/Room.php\n1:a\n2:b\n", &[]);
    }

    #[test]
    fn an_unresolved_place_is_no_answer() {
        let place = r#"{"file": "src/Room.php", "line": 1}"#;
        check(ONE_CALLER, Tool::Ours, &format!(r#"{{"results": [{place}], "unresolved": []}}"#), &[]);
        let unresolved = format!(r#"{{"results": [], "unresolved": [{place}]}}"#);
        check(ONE_CALLER, Tool::Ours, &unresolved, &["misses `src/Room.php:1`"]);
    }

    #[test]
    fn files_and_words_must_be_whole() {
        let lamp = "answer.files = ['src/Lamp.php']";
        check(lamp, Tool::Ours, "src/Lamp.php:1", &[]);
        check(lamp, Tool::Ours, "old/src/Lamp.php", &["misses `src/Lamp.php`"]);
        check(lamp, Tool::Stock, "src/Lamp.php src/Room.php", &["wrongly gives `src/Room.php`"]);
        check("answer.words = ['light', 'dim']", Tool::Ours, "light, dimmer", &["misses `dim`"]);
    }

    #[test]
    fn source_must_have_every_line() {
        let body = "answer.source = { file = 'src/Lamp.php', first = 1, last = 3 }";
        check(body, Tool::Ours, LAMP, &[]);
        check(body, Tool::Stock, &json!(LAMP).to_string(), &[]);
        check(body, Tool::Ours, "function light() { … }", &["misses `src/Lamp.php:2`"]);
    }

    #[test]
    fn a_rename_is_judged_by_the_files() {
        let rename = "answer.rename = { from = 'light', to = 'glow', lines = ['src/Lamp.php:1', 'src/Room.php:1'] }";
        let lamp = LAMP.replace("light", "glow");
        let with_room = |room: &str| faults(rename, Tool::Ours, &[("", "renamed")], &project(&lamp, room));
        assert!(with_room("$lamp->glow();\n$fire->light();\n").is_empty());
        assert_eq!(with_room(ROOM), ["leaves `src/Room.php` wrong"]);
        assert_eq!(with_room("$lamp->glow();\n$fire->glow();\n"), ["leaves `src/Room.php` wrong"]);
    }

    #[test]
    fn a_call_may_use_only_what_was_shown() {
        let job = "answer.words = ['on']\nlearned = ['light']";
        let after_reply = |reply| {
            faults(job, Tool::Ours, &[("find", reply), ("read light src/Lamp.php", "on")], &project(LAMP, ROOM))
        };
        assert!(after_reply("src/Lamp.php:1 light").is_empty());
        assert_eq!(after_reply("light"), ["uses `src/Lamp.php`, which no reply had shown"]);
        assert_eq!(after_reply("src/Lamp.php"), ["uses `light`, which no reply had shown"]);
    }
}
