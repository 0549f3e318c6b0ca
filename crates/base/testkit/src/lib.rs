//! What the tests of several crates share.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use proptest::test_runner::{Config, RngSeed};
use tar::{EntryType, Header};

/// Property tests take the same cases on every run.
pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A member of a tar archive, with its path first.
pub enum Item<'a> {
    Folder(&'a str),
    File(&'a str, &'a str),
    Mode(&'a str, u32),
    Link(&'a str, &'a str),
    HardLink(&'a str, &'a str),
    Pipe(&'a str),
    Attribute(&'a str, &'a str),
}

/// As an engine might write it, with names and targets in PAX records.
pub fn tar_of(items: &[Item<'_>], time: u64) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for item in items {
        let (path, kind, mode, content, extra) = match *item {
            Item::Folder(path) => (path, EntryType::Directory, 0o755, "", None),
            Item::File(path, content) => (path, EntryType::Regular, 0o644, content, None),
            Item::Mode(path, mode) => (path, EntryType::Regular, mode, "", None),
            Item::Link(path, target) => (path, EntryType::Symlink, 0o755, "", Some(("linkpath", target))),
            Item::HardLink(path, target) => (path, EntryType::Link, 0o644, "", Some(("linkpath", target))),
            Item::Pipe(path) => (path, EntryType::Fifo, 0o644, "", None),
            Item::Attribute(path, key) => (path, EntryType::Regular, 0o644, "", Some((key, "x"))),
        };
        let records = [("path", path)].into_iter().chain(extra).map(|(key, value)| (key, value.as_bytes()));
        builder.append_pax_extensions(records).unwrap();
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_mode(mode);
        header.set_uid(1000);
        header.set_gid(50);
        header.set_mtime(time);
        header.set_username("someone").unwrap();
        builder.append_data(&mut header, "short", content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}
