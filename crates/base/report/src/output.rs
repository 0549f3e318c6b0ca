//! What other programs write, read and quoted within bounds. It may have no end, and no line break.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read};

const FIRST_LINES: usize = 3;
const LAST_LINES: usize = 6;
/// A trace can name several errors, each the cause of another.
const CAUSE_LINES: usize = 8;
const QUOTED_LINE_BYTES: usize = 400;
const CAUSE_WORDS: [&str; 5] = ["error", "exception", "fatal", "panic", "panicked"];

/// Each line without its line break. One that is longer than `longest` is cut a byte past that, and comes at once.
pub fn lines(pipe: impl Read, longest: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut pipe = BufReader::new(pipe);
    let mut is_within_line = false;
    std::iter::from_fn(move || {
        if is_within_line {
            pipe.skip_until(b'\n').ok()?;
        }
        let mut line = Vec::new();
        let length = pipe.by_ref().take(longest as u64 + 1).read_until(b'\n', &mut line).ok()?;
        is_within_line = line.pop_if(|last| *last == b'\n').is_none();
        (length > 0).then_some(line)
    })
}

/// `text`, or about `longest` bytes of its start and its end.
pub fn shorten(text: &str, longest: usize) -> String {
    if text.len() <= longest {
        return text.to_owned();
    }
    let boundary = |near: usize| (0..=near).rfind(|at| text.is_char_boundary(*at)).unwrap_or_default();
    let (head_end, tail_start) = (boundary(longest / 2), boundary(text.len() - longest / 2));
    format!("{}[… {} bytes …]{}", &text[..head_end], tail_start - head_end, &text[tail_start..])
}

/// The [`Gist`] of `output`, indented to stand under a message.
pub fn quote_gist(output: &str) -> String {
    let mut gist = Gist::default();
    output.lines().for_each(|line| gist.push(line));
    gist.quote()
}

/// The first and last lines of a log, and the last that name an error. Python ends a trace with its cause, Go starts
/// with it, and Node has it in between.
#[derive(Debug, Default)]
pub struct Gist {
    count: usize,
    first: Vec<Numbered>,
    causes: VecDeque<Numbered>,
    last: VecDeque<Numbered>,
    follows_cause: bool,
}

type Numbered = (usize, String);

impl Gist {
    pub fn push(&mut self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        let numbered = (self.count, shorten(line, QUOTED_LINE_BYTES));
        self.count += 1;
        // The next line has the rest of the message, or the place.
        let is_cause = names_error(&numbered.1);
        if is_cause || self.follows_cause {
            keep_last(&mut self.causes, numbered.clone(), CAUSE_LINES);
        }
        self.follows_cause = is_cause;
        if self.first.len() < FIRST_LINES {
            self.first.push(numbered);
        } else {
            keep_last(&mut self.last, numbered, LAST_LINES);
        }
    }

    /// Indented to stand under a message.
    pub fn quote(&self) -> String {
        let kept: BTreeMap<usize, String> = self.first.iter().chain(&self.causes).chain(&self.last).cloned().collect();
        let mut quoted = String::new();
        let mut expected = 0;
        for (number, line) in kept {
            if number > expected {
                quoted += &format!("\n  | [… {} …]", crate::count(number - expected, "line"));
            }
            quoted += &format!("\n  | {line}");
            expected = number + 1;
        }
        quoted
    }
}

fn keep_last(lines: &mut VecDeque<Numbered>, line: Numbered, most: usize) {
    if lines.len() == most {
        lines.pop_front();
    }
    lines.push_back(line);
}

/// A frame of a trace is indented, or has such a word only inside the name of a function or a file.
fn names_error(line: &str) -> bool {
    if line.starts_with(char::is_whitespace) && !line.contains("[cause]") {
        return false;
    }
    let line = line.to_ascii_lowercase();
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "(._/-".contains(c));
    CAUSE_WORDS.iter().any(|word| line.match_indices(word).any(|(at, _)| !goes_on(&line[at + word.len()..])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_cause_is_found_wherever_a_runtime_puts_it() {
        for (cause, frame) in [
            ("Error [ERR_MODULE_NOT_FOUND]: no package", "    at new NodeError (node:internal/errors:405:5)"),
            ("KeyError: 'TOKEN'", "  File \"/opt/errors.py\", line 3, in <module>"),
            ("panic: nil map", "main.handleError(0xc000012345)"),
            ("thread 'main' panicked at src/main.rs:2:5:\nno token", "   3: core::panicking::panic_fmt"),
            ("Exception in thread \"main\" java.io.IOException: closed", "\tat a.ErrorHandler.run(A.java:1)"),
            ("PHP Fatal error:  Uncaught LogicException: no", "#0 /app/ErrorHandler.php(3): handleError()"),
            ("a.rb:1:in 'x': no (RuntimeError)", "\tfrom a.rb:2:in 'y'"),
        ] {
            let log = "starting\n".repeat(50) + cause + &format!("\n{frame}").repeat(500);
            let quoted = quote_gist(&log);
            assert_eq!(quoted.replace("\n  | ", "\n").matches(cause).count(), 1, "{quoted}");
            assert!(quoted.lines().count() < 20 && quoted.contains("[… 47 lines …]"), "{quoted}");
        }
        assert_eq!(quote_gist("a\n\nError: b\r\n"), "\n  | a\n  | Error: b");
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_long_line_is_cut_and_takes_no_other_with_it(text in "[ab\n]{0,40}", longest in 0..8usize) {
            let expected = text.lines().map(|line| line.bytes().take(longest + 1).collect::<Vec<_>>());
            prop_assert_eq!(lines(text.as_bytes(), longest).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        }

        #[test]
        fn a_shortened_text_keeps_both_ends_and_counts_the_rest(text in "[aé€😀]{0,30}", longest in 0..40usize) {
            let short = shorten(&text, longest);
            match short.split(['[', ']']).collect::<Vec<_>>()[..] {
                [head, gap, tail] => {
                    prop_assert!(text.starts_with(head) && text.ends_with(tail) && head.len() + tail.len() <= longest + 3);
                    prop_assert_eq!(gap, format!("… {} bytes …", text.len() - head.len() - tail.len()));
                }
                _ => prop_assert!(short == text && text.len() <= longest),
            }
        }
    }
}
