//! Secrets reach a server through its stdin, ahead of the protocol. An engine writes a container's environment to its
//! own files, and shows it to whoever inspects the container.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};

/// Up to an empty line, it reads `NAME=VALUE` for each secret, and `=WORD` for each word of the server's command. A shell
/// reads a pipe byte by byte, so it takes nothing of what follows.
const LOADER: &str = r#"while IFS= read -r _line && [ -n "$_line" ]; do
    _line=$(printf '%b.' "$_line")
    _line=${_line%.}
    case $_line in
    =*) set -- "$@" "${_line#=}" ;;
    *) export "$_line" ;;
    esac
done
exec "$@""#;
/// A longer line of a log is hidden in parts.
const LONGEST_LINE: u64 = 16 << 20;

#[derive(Clone)]
pub struct Secrets(pub BTreeMap<String, String>);

impl Secrets {
    /// What a container runs in place of the image's own command.
    pub fn loader() -> [String; 3] {
        ["sh", "-c", LOADER].map(str::to_owned)
    }

    /// What the loader reads.
    pub fn preamble(&self, command: &[String]) -> String {
        let secrets = self.0.iter().map(|(name, value)| (name.as_str(), value));
        let lines = secrets.chain(command.iter().map(|word| ("", word)));
        let line =
            |(name, value): (&str, &String)| format!("{name}={}\n", value.replace('\\', r"\\").replace('\n', r"\n"));
        lines.map(line).collect::<String>() + "\n"
    }

    /// Copies a server's log, with each secret's name in place of its value.
    pub fn copy_hidden(&self, log: impl Read, mut output: impl Write) {
        let mut hidden = Vec::new();
        for (name, value) in &self.0 {
            let in_json = serde_json::Value::from(value.as_str()).to_string();
            let forms = value.lines().map(str::trim).chain([&in_json[1..in_json.len() - 1]]);
            hidden.extend(forms.filter(|form| !form.is_empty()).map(|form| (form.to_owned(), format!("[{name}]"))));
        }
        // One secret can be a part of another.
        hidden.sort_by_key(|(form, _)| Reverse(form.len()));
        let mut log = BufReader::new(log);
        let mut line = Vec::new();
        while log.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            let text = String::from_utf8_lossy(&line).into_owned();
            // The log is read to its end even if nobody takes it, or the server would wait.
            let _ =
                output.write_all(hidden.iter().fold(text, |text, (form, name)| text.replace(form, name)).as_bytes());
            line.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_shell_gives_the_server_any_value_and_then_the_whole_protocol(value in r#"([\\\n\r\t %$`'"=.cn0é-]|\PC){1,24}"#) {
            let secrets = Secrets([("A".into(), value.clone()), ("B".into(), "b".into())].into());
            let command = ["sh", "-c", r#"printf '%s|%s|' "$A" "$0"; cat"#, &value].map(str::to_owned);
            let (words, input) = (Secrets::loader(), secrets.preamble(&command) + "{}\n\n{}\n");
            let output = support::process::run(Command::new(&words[0]).args(&words[1..]), input.as_bytes(), Duration::from_secs(60));
            prop_assert_eq!(output.unwrap().stdout, format!("{value}|{value}|{{}}\n\n{{}}\n"));
        }
    }

    #[test]
    fn a_log_shows_no_secret_whole_by_lines_or_as_json() {
        let secrets = Secrets([("KEY".into(), "one\"\ntwo".into()), ("LONGER".into(), "twofold".into())].into());
        let mut shown = Vec::new();
        secrets.copy_hidden(&b"a one\"\ntwo b\n{\"k\":\"one\\\"\\ntwo\"} twofold"[..], &mut shown);
        assert_eq!(String::from_utf8(shown).unwrap(), "a [KEY]\n[KEY] b\n{\"k\":\"[KEY]\"} [LONGER]");
    }
}
