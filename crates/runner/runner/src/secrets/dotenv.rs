//! A `.env` file without its values.

/// Each name stays on its line. Comments go too, since an old password is often left in one.
pub fn names_alone(text: &str) -> String {
    let mut masked = String::new();
    let mut open_quote = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let statement = line.trim_start();
        if open_quote.is_some() {
            open_quote = quote_left_open(line, open_quote);
        } else if let Some((name, value)) = assignment(statement) {
            masked += name;
            // Symfony does not boot in an environment that has no name.
            masked += if name == "APP_ENV" { "=dev" } else { "=" };
            open_quote = quote_left_open(value, None);
        } else if !statement.is_empty() && !statement.starts_with('#') {
            // Symfony stops here too. What looks like a name further on may be a line of a pasted key.
            break;
        }
        masked.push('\n');
    }
    masked
}

fn assignment(statement: &str) -> Option<(&str, &str)> {
    let (left, value) = statement.split_once('=')?;
    let name = match left.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] => name,
        _ => return None,
    };
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, value))
}

/// The quote that is open after `text`. A value can be made of several parts, each with quotes of its own.
fn quote_left_open(text: &str, mut open_quote: Option<char>) -> Option<char> {
    let mut letters = text.chars().peekable();
    let mut may_start_comment = true;
    while let Some(letter) = letters.next() {
        match (open_quote, letter) {
            (Some('"'), '\\') => drop(letters.next()),
            (None, '\\') => drop(letters.next_if(|next| ['"', '\''].contains(next))),
            (None, '#') if may_start_comment => break,
            (None, '"' | '\'') => open_quote = Some(letter),
            (Some(quote), _) if letter == quote => open_quote = None,
            _ => {}
        }
        may_start_comment = letter.is_whitespace();
    }
    open_quote
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::names_alone;

    #[test]
    fn names_keep_their_lines_in_a_file_as_people_save_it() {
        let text = "\u{feff}A=one\r\n# B=two\r\n\r\n  export C='x\r\nD=y' # it's\r\nE=\"a\\\"\r\nF=b\"'\r\nG=c'\r\nH=";
        assert_eq!(names_alone(text), "A=\n\n\nC=\n\nE=\n\n\nH=\n");
    }

    #[test]
    fn the_environment_is_dev_and_neither_a_comment_nor_an_escape_opens_a_quote() {
        assert_eq!(names_alone("APP_ENV=prod\nA=#it's\nB=it\\'s\nC=1"), "APP_ENV=dev\nA=\nB=\nC=\n");
    }

    #[test]
    fn nothing_is_shown_after_a_line_that_does_not_parse() {
        assert_eq!(names_alone("KEY=-----BEGIN KEY-----\nMIIB+secret\nsecret==\nB=1\n"), "KEY=\n");
        assert_eq!(
            names_alone(&"A=secret".encode_utf16().flat_map(|unit| [unit as u8 as char, '\0']).collect::<String>()),
            ""
        );
    }

    fn value() -> impl Strategy<Value = String> {
        let part = prop_oneof!["[a-z=$/+]{1,6}", r#"'[a-z="\\# \n]{0,12}'"#, r#""([a-z='# \n]|\\"|\\\\){0,12}""#];
        (prop::collection::vec(part, 0..3), "( #[a-z='\" ]{0,6})?")
            .prop_map(|(parts, comment)| parts.concat() + &comment)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(1000)
        })]

        #[test]
        fn exactly_the_names_are_left(variables in prop::collection::vec(("[A-Z][A-Z_0-9]{0,5}", value()), 0..6)) {
            let text: String = variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
            let line_ends = |value: &str| "\n".repeat(1 + value.matches('\n').count());
            let expected: String = variables.iter().map(|(name, value)| format!("{name}={}", line_ends(value))).collect();
            prop_assert_eq!(names_alone(&text), expected);
        }
    }
}
