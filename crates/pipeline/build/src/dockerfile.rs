//! A Dockerfile may take bytes from `scratch`, its base, its earlier stages and its context, and from nowhere else.
//!
//! `--network=none` does not see to that: the engine itself fetches for `ADD`, `FROM` and `# syntax`. The rules name
//! what is allowed, so that a spelling which they do not foresee is refused.

use parse_dockerfile::{Flag, Instruction, Source};
use report::{Error, Result};

const BASE: [&str; 2] = ["${BASE}", "$BASE"];
const COPY_FLAGS: [&str; 6] = ["chmod", "chown", "exclude", "link", "parents", "unpack"];
const MOUNT_KEYS: [&str; 11] =
    ["destination", "dst", "readonly", "readwrite", "relabel", "ro", "rw", "size", "source", "src", "target"];

/// A byte offset, and what stands there.
type Objection = (usize, String);

/// `has_base` says whether the argument `BASE` is given. Otherwise the file's own default would count.
pub fn check(text: &str, has_base: bool) -> Result<()> {
    let text = text.trim_start_matches('\u{feff}');
    let without_bodies = blank_here_documents(text).replace("<<", "< ");
    let dockerfile = parse_dockerfile::parse(&without_bodies)
        .map_err(|error| Error::usage(format!("it does not parse: {error}")).hint("correct the Dockerfile"))?;
    // An engine that knows no here-documents, such as Podman 4.3, takes their lines for instructions.
    let flattened = text.replace("<<", "< ");
    let as_older_engines_read_it: Vec<_> =
        parse_dockerfile::parse_iter(&flattened).into_iter().flatten().map_while(Result::ok).collect();
    let verdict = check_frontend(text)
        .and_then(|()| check_instructions(&dockerfile.instructions, has_base))
        .and_then(|()| check_instructions(&as_older_engines_read_it, has_base));
    verdict.map_err(|(offset, what)| {
        let line = text[..offset].matches('\n').count() + 1;
        Error::refused(format!("line {line}: {what} could bring in bytes that no lock names")).hint(
            "use only `scratch`, `${BASE}` with a `base` in image.toml, and earlier stages; \
             pin a file as a `[[download]]`, and copy it from `inputs/`",
        )
    })
}

/// The parser knows a here-document only directly after the keyword, and not in `RUN cat <<END`. Offsets stay.
fn blank_here_documents(text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut blanked = String::new();
    let mut next = 0;
    while let Some(line) = lines.get(next) {
        blanked += line;
        next += 1;
        let markers = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        for marker in markers.filter_map(|word| word.strip_prefix("<<")) {
            let name = marker.trim_start_matches('-').trim_matches(['"', '\'']);
            let Some(last) = lines[next..].iter().position(|line| !name.is_empty() && line.trim() == name) else {
                continue;
            };
            let body = lines[next..=next + last].concat();
            blanked.extend(body.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            next += last + 1;
        }
    }
    blanked
}

/// BuildKit finds the directive after a shebang too, where the parser sees a comment.
fn check_frontend(text: &str) -> Result<(), Objection> {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let Some(comment) = line.trim_start().strip_prefix('#') else { break };
        if comment.split_once('=').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case("syntax")) {
            return Err((offset, "`# syntax`".to_owned()));
        }
        offset += line.len();
    }
    Ok(())
}

fn check_instructions(instructions: &[Instruction<'_>], has_base: bool) -> Result<(), Objection> {
    let mut sources = AllowedSources { has_base, earlier_stages: Vec::new() };
    let mut present_stage = None;
    for instruction in instructions {
        match instruction {
            Instruction::From(from) => {
                sources.earlier_stages.extend(present_stage.take());
                if !sources.has_named(&from.image.value) {
                    return Err((from.image.span.start, format!("the image `{}`", from.image.value)));
                }
                present_stage = Some(from.as_.as_ref().map(|(_, name)| name.value.as_ref()));
            }
            Instruction::Add(add) => {
                sources.check_flags(&add.options)?;
                check_local(&add.src)?;
            }
            Instruction::Copy(copy) => sources.check_flags(&copy.options)?,
            Instruction::Run(run) => sources.check_flags(&run.options)?,
            Instruction::Onbuild(trigger) => return Err((trigger.onbuild.span.start, "`ONBUILD`".to_owned())),
            _ => {}
        }
    }
    Ok(())
}

/// Every address has a colon, and a variable or an escape could hide one.
fn check_local(sources: &[Source<'_>]) -> Result<(), Objection> {
    for source in sources {
        if let Source::Path(path) = source
            && path.value.contains([':', '$', '\\'])
        {
            // Not quoted, since an address can hold a password.
            return Err((path.span.start, "`ADD` of an address or a variable".to_owned()));
        }
    }
    Ok(())
}

struct AllowedSources<'a> {
    has_base: bool,
    /// The name of each, if it has one.
    earlier_stages: Vec<Option<&'a str>>,
}

impl AllowedSources<'_> {
    fn has_named(&self, name: &str) -> bool {
        let is_stage = !name.contains('$') && self.earlier_stages.contains(&Some(name));
        name == "scratch" || is_stage || (self.has_base && BASE.contains(&name))
    }

    fn has(&self, name_or_number: &str) -> bool {
        let is_earlier = |number: usize| number < self.earlier_stages.len();
        self.has_named(name_or_number) || name_or_number.parse().is_ok_and(is_earlier)
    }

    fn check_flags(&self, flags: &[Flag<'_>]) -> Result<(), Objection> {
        for flag in flags {
            let name = flag.name.value.as_ref();
            let written = flag.value.as_ref().map_or("", |value| value.value.as_ref());
            let value = written.replace(['"', '\''], "");
            let is_allowed = match name {
                "from" => self.has(&value),
                "mount" => value.split(',').all(|field| self.allows_mount_field(field)),
                "network" => value == "none",
                other => COPY_FLAGS.contains(&other),
            };
            if !is_allowed {
                return Err((flag.span().start, format!("`--{name}={written}`")));
            }
        }
        Ok(())
    }

    /// A cache outlasts the build, and a secret comes from the host. A variable could expand to further fields.
    fn allows_mount_field(&self, field: &str) -> bool {
        match field.split_once('=').unwrap_or((field, "")) {
            ("type", kind) => ["bind", "tmpfs"].contains(&kind),
            ("from", source) => self.has(source),
            (key, value) => MOUNT_KEYS.contains(&key) && !value.contains(['$', '\\']),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OUTSIDE: [&str; 19] = [
        "ADD http://host.invalid/a /a",
        "ADD [\"https://host.invalid/a\", \"/a\"]",
        "ADD local git@host.invalid:a.git /a/",
        "ADD ${ADDRESS} /a",
        "ADD --checksum=sha256:0 a /a",
        "FROM alpine",
        "FROM --platform=linux/amd64 alpine AS build",
        "FROM ${OTHER}",
        "FROM ${BASE:+alpine}",
        "COPY --from=alpine /a /a",
        "COPY --from=\"alpine\" /a /a",
        "COPY --from=later /a /a",
        "COPY --from=7 /a /a",
        "RUN --mount=type=bind,from=alpine,target=/a true",
        "RUN --mount=target=/a,FROM=alpine true",
        "RUN --mount=type=bind,target=$FIELDS true",
        "RUN --mount=type=cache,target=/a true",
        "RUN --network=host true",
        "ONBUILD ADD a /a",
    ];

    fn refusal(text: &str, has_base: bool) -> Option<String> {
        check(text, has_base).err().map(|error| error.message)
    }

    #[test]
    fn its_own_sources_are_allowed_however_the_file_is_saved() {
        let text = "# a comment\nARG BASE\nFROM ${BASE} AS build\nADD inputs/root.tar /\n\
                    RUN --network=none --mount=type=bind,source=inputs,target=/inputs \\\n  echo ADD http://a /b\n\
                    RUN python3 <<END\nfrom os import path\nEND\n\
                    FROM build\nFROM scratch\nCOPY --from=build --chmod=755 /a /\nCOPY --from=1 /b /\n";
        for saved in [text.to_owned(), format!("\u{feff}{text}"), text.replace('\n', "\r\n")] {
            assert_eq!(refusal(&saved, true), None);
        }
    }

    #[test]
    fn a_frontend_a_default_base_and_a_here_document_hide_nothing() {
        for (text, expected) in [
            ("# syntax=docker/dockerfile:1\nFROM scratch\n", "line 1: `# syntax`"),
            ("#!/bin/build\n#  SYNTAX = a/b\nFROM scratch\n", "line 2: `# syntax`"),
            ("ARG BASE=alpine\nFROM $BASE\n", "line 2: the image `$BASE`"),
            ("FROM alpine AS alpine\n", "line 1: the image `alpine`"),
            ("FROM scratch AS alpine\nCOPY --from=alpine /a /a\n", "line 2: `--from=alpine`"),
            ("FROM scratch\nRUN cat <<END\nADD http://a /a\nEND\n", "line 3: `ADD` of an address or a variable"),
        ] {
            assert_eq!(refusal(text, false), Some(format!("{expected} could bring in bytes that no lock names")));
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn an_outside_source_is_refused_in_any_spelling(
            line in prop::sample::select(&OUTSIDE[..]),
            is_lower_case: bool,
            gap in prop::sample::select(&[" ", "\t", " \\\n  ", " \\\n# a comment\n"][..]),
            line_end in prop::sample::select(&["\n", "\r\n"][..]),
        ) {
            let (keyword, rest) = line.split_once(' ').unwrap();
            let keyword = if is_lower_case { keyword.to_lowercase() } else { keyword.to_owned() };
            let text = format!("ARG BASE\nFROM $BASE AS first\n  {keyword}{gap}{rest}\nFROM scratch AS later\n");
            let error = check(&text.replace('\n', line_end), true).unwrap_err();
            prop_assert_eq!(error.kind, report::Kind::Refused, "{}", error);
        }
    }
}
