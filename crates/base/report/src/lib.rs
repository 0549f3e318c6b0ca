//! How both programs fail and write: one [`Error`] with a hint and an exit code, and [`files`] that
//! appear whole or not at all.

pub mod files;
pub mod output;

use std::fmt;
use std::process::ExitCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as far as a script needs to know. The value is the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A gate, check or cell said no.
    Refused = 1,
    /// The command line or a configuration file is wrong.
    Usage = 2,
    /// The machine lacks something: an engine, an image, a download.
    Environment = 3,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: Kind,
    /// One lower-case sentence with names in backticks. Quoted output may follow on further lines.
    pub message: String,
    /// The next step.
    pub hint: Option<String>,
}

impl Error {
    pub fn refused(message: impl Into<String>) -> Self {
        Self { kind: Kind::Refused, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: Kind::Usage, message: message.into(), hint: None }
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Self { kind: Kind::Environment, message: message.into(), hint: None }
    }

    pub fn mismatch(what: impl fmt::Display, expected: impl fmt::Display, found: impl fmt::Display) -> Self {
        Self::refused(format!("{what}: expected `{expected}`, found `{found}`"))
    }

    /// A name that is none of `known`, with the nearest of them as the hint.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::usage(format!("unknown {what} `{name}`")).hint(suggestion(name, known))
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says where the fault is, in front of what it is.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.as_ref().map_or(Ok(()), |hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

/// File operations go through `fs_err`, whose errors already name their path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let failure = Self::environment(error.to_string());
        match error.kind() {
            std::io::ErrorKind::StorageFull => failure.hint("free some disk space, then run the command again"),
            _ => failure,
        }
    }
}

/// "did you mean …?" when one of `known` is close to `name`, and otherwise the choices.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const CLOSE_ENOUGH: f64 = 0.8;
    const MOST_LISTED: usize = 15;
    let known: Vec<&str> = known.into_iter().collect();
    let scored = known.iter().map(|choice| (strsim::jaro_winkler(name, choice), choice));
    let nearest = scored.max_by(|(one, _), (other, _)| one.total_cmp(other));
    match nearest {
        None => "there are none to choose from".to_owned(),
        Some((score, choice)) if score >= CLOSE_ENOUGH => format!("did you mean `{choice}`?"),
        Some(_) if known.len() > MOST_LISTED => format!("choose from `{}`, …", known[..MOST_LISTED].join("`, `")),
        Some(_) => format!("choose from `{}`", known.join("`, `")),
    }
}

/// The last `count` lines of another program's output, indented to stand under a message.
pub fn quote_tail(output: &str, count: usize) -> String {
    const LONGEST_LINE: usize = 4000;
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(count)..]
        .iter()
        .map(|line| format!("\n  | {}", output::shorten(line, LONGEST_LINE)))
        .collect()
}

/// Refuses with one indented line for each problem, if there are any.
pub fn refuse_any(what: &str, problems: &[String], hint: &str) -> Result<()> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::refused(format!("{what}\n  {}", problems.join("\n  "))).hint(hint))
    }
}

/// "1 file" or "2 files", for nouns that take an `s`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Ends `main`: prints the error, if any, and gives the exit code.
pub fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(error.kind as u8)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_name_is_suggested_and_a_far_one_gets_the_choices() {
        let known = ["php-dev/8.5-trixie", "php-serena/8.5-trixie"];
        assert_eq!(suggestion("php-serna/8.5-trixie", known), "did you mean `php-serena/8.5-trixie`?");
        assert_eq!(suggestion("php-serena", known), "did you mean `php-serena/8.5-trixie`?");
        assert_eq!(suggestion("zzz", known), "choose from `php-dev/8.5-trixie`, `php-serena/8.5-trixie`");
        assert_eq!(suggestion("zzz", []), "there are none to choose from");
    }

    #[test]
    fn a_quote_keeps_the_last_lines_that_say_something() {
        assert_eq!(quote_tail("a\nb\n\nc\n", 2), "\n  | b\n  | c");
    }
}
