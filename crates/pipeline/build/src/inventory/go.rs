//! The modules that a Go program says it was built from. Go has written them in this form since 1.18.

use catalog::{Ecosystem, Package};
use object::{Object, ObjectSection};

const SECTION: &str = ".go.buildinfo";
const MAGIC: &[u8] = b"\xff Go buildinf:";
const HEADER_BYTES: usize = 32;
const FLAGS_AT: usize = 15;
/// The flag that the two texts follow the header.
const INLINE: u8 = 2;
/// The list of modules stands between two marks of this length.
const MARK_BYTES: usize = 16;

/// `None` for any other file. The standard library is the module `stdlib`, as in Go's advisories.
pub(super) fn modules(program: &[u8]) -> Option<Vec<Package>> {
    let file = object::File::parse(program).ok()?;
    from_section(file.section_by_name(SECTION)?.data().ok()?)
}

fn from_section(section: &[u8]) -> Option<Vec<Package>> {
    let (header, rest) = section.split_at_checked(HEADER_BYTES)?;
    if !header.starts_with(MAGIC) || header[FLAGS_AT] & INLINE == 0 {
        return None;
    }
    let (toolchain, rest) = counted(rest)?;
    let (marked, _) = counted(rest)?;
    let list = marked.get(MARK_BYTES..marked.len().checked_sub(MARK_BYTES)?)?;

    // Experiments follow the version, as in `go1.24.2 X:boringcrypto`.
    let toolchain = str::from_utf8(toolchain).ok()?.split(' ').next()?;
    let mut modules = vec![module("stdlib", toolchain)];
    let list = str::from_utf8(list).ok()?;
    for line in list.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            // A program that was built outside any module has code of no known version.
            ["path", path] if !list.contains("\nmod\t") => modules.push(module(path, "")),
            ["mod" | "dep", path, version, ..] => modules.push(module(path, version)),
            ["=>", path, version, ..] => {
                let replaced = modules.pop()?;
                let is_folder = path.starts_with(['.', '/']);
                modules.push(module(if is_folder { &replaced.name } else { path }, version));
            }
            _ => {}
        }
    }
    Some(modules)
}

fn module(path: &str, version: &str) -> Package {
    let version = if version.is_empty() { "(devel)" } else { version };
    Package { ecosystem: Ecosystem::Golang, name: path.to_owned(), version: version.to_owned(), build: None }
}

/// The bytes that a varint counts, and those after them.
fn counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    const LONGEST_VARINT: usize = 4;
    let last = bytes.iter().take(LONGEST_VARINT).position(|byte| byte & 0x80 == 0)?;
    let (digits, rest) = bytes.split_at(last + 1);
    let length = digits.iter().rev().fold(0, |length, digit| length << 7 | usize::from(digit & 0x7f));
    rest.split_at_checked(length)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn section(toolchain: &str, list: &str) -> Vec<u8> {
        let mut bytes = [MAGIC, &[8, INLINE], &[0; 16]].concat();
        for text in [toolchain.as_bytes(), &[&[0xf9; MARK_BYTES], list.as_bytes(), &[0xf9; MARK_BYTES]].concat()] {
            bytes.extend([text.len() as u8 | 0x80, (text.len() >> 7) as u8]);
            bytes.extend(text);
        }
        bytes
    }

    const LIST: &str = "path\ta.example/cmd\nmod\ta.example\t(devel)\t\ndep\tb.example/x\tv1.2.3\th1:a\n\
                        dep\tc.example\tv1.0.0\n=>\tfork.example/c\tv1.0.1\th1:b\n\n\
                        dep\td.example\tv0.0.0\n=>\t../d\t(devel)\t\n\nbuild\tGOOS=linux\n";

    #[test]
    fn a_replaced_module_counts_as_what_was_compiled() {
        let modules = from_section(&section("go1.24.2 X:boringcrypto", LIST)).unwrap();
        assert_eq!(
            modules.iter().map(Package::to_string).collect::<Vec<_>>(),
            [
                "golang:stdlib go1.24.2",
                "golang:a.example (devel)",
                "golang:b.example/x v1.2.3",
                "golang:fork.example/c v1.0.1",
                "golang:d.example (devel)"
            ]
        );
    }

    #[test]
    fn a_program_outside_any_module_is_listed_with_no_version() {
        let modules = from_section(&section("go1.24.2", "path\ta.example/cmd\n")).unwrap();
        assert_eq!(modules[1].to_string(), "golang:a.example/cmd (devel)");
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_section_that_is_cut_short_gives_no_modules(end: prop::sample::Index) {
            let whole = section("go1.24.2", LIST);
            prop_assert_eq!(from_section(&whole[..end.index(whole.len())]), None);
        }
    }
}
