use catalog::Digest;
use proptest::prelude::*;

use super::*;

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
        let mut header = header(kind, content.len() as u64, mode, (1000, 50));
        header.set_mtime(time);
        header.set_username("someone").unwrap();
        builder.append_data(&mut header, "short", content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn archive_of(items: &[Item<'_>], time: u64) -> Result<Archive> {
    let mut file = tempfile::tempfile()?;
    file.write_all(&tar_of(items, time))?;
    file.rewind()?;
    let mut archive = Archive::default();
    archive.add(file).map(|()| archive)
}

fn sealed(items: &[Item<'_>], time: u64) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    archive_of(items, time)?.write(&mut output).map(|()| output)
}

#[test]
fn another_tar_reads_long_names_odd_targets_and_owners_unchanged() {
    let (path, target) = (["p".repeat(149), "q".repeat(150)].join("/"), "t".repeat(150));
    let items = [
        Item::Link("./odd", "a//b/./c"),
        Item::File(&path, "x"),
        Item::Link("long", &target),
        Item::Mode("setuid", 0o6755),
        Item::Mode("sticky", 0o1777),
        Item::HardLink("twin", &path),
        Item::Attribute("labelled", "SCHILY.xattr.security.selinux"),
        Item::Folder("/folder/"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    fs_err::write(file.path(), sealed(&items, 1).unwrap()).unwrap();
    let listing =
        std::process::Command::new("tar").args(["--utc", "--xattrs", "-tvvf"]).arg(file.path()).output().unwrap();
    let lines: Vec<String> = String::from_utf8(listing.stdout)
        .unwrap()
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let expected = [
        ("drwxr-xr-x", 0, "folder/"),
        ("-rw-r--r--", 0, "labelled"),
        ("lrwxrwxrwx", 0, &format!("long -> {target}")),
        ("lrwxrwxrwx", 0, "odd -> a//b/./c"),
        ("-rw-r--r--", 1, &path),
        ("-rwxr-xr-x", 0, "setuid"),
        ("-rwxrwxrwt", 0, "sticky"),
        ("-rw-r--r--", 1, "twin"),
    ];
    assert_eq!(lines, expected.map(|(mode, size, name)| format!("{mode} 1000/50 {size} 1980-01-01 00:00 {name}")));
}

#[test]
fn what_a_layer_cannot_hold_is_refused_by_path() {
    for (item, expected) in [
        (Item::Pipe("run/p"), "`/run/p` is a device, a pipe or another special file"),
        (Item::File("a/.wh.b", ""), "`/a/.wh.b` has a name that an engine would read as a deletion or a way out"),
        (Item::File("../a", ""), "`/../a` has a name that an engine would read as a deletion or a way out"),
        (Item::HardLink("a", "b"), "`/a` is a hard link to a file that is not there"),
        (
            Item::Attribute("ping", "SCHILY.xattr.security.capability"),
            "`/ping` has file capabilities, which a sealed layer does not keep",
        ),
    ] {
        assert_eq!(sealed(&[item], 0).unwrap_err().message, expected);
    }
}

/// If this fails, every digest has moved: undo the change, or raise `SEALER_VERSION`.
#[test]
fn sealing_and_compression_give_the_bytes_they_always_gave() {
    let text: String = (0..50_000u64).map(|number| format!("{} ", number * number % 977)).collect();
    let mut compressed = Vec::new();
    archive_of(&[Item::Folder("d"), Item::File("d/f", &text), Item::Link("l", "d")], 7)
        .unwrap()
        .write_compressed(&mut compressed)
        .unwrap();
    assert_eq!(Digest::of(compressed).hex(), "ab636049fffae912c95f60ef478d7c0473204c2595cf367e0db912e6502fe247");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn order_and_time_do_not_matter_and_nothing_is_lost(
        files in prop::collection::btree_map("[a-cé #]{1,60}(/[a-c]{1,60}){0,3}", ".{0,600}", 0..6),
        time in 0..1u64 << 32,
    ) {
        let mut items: Vec<Item<'_>> = files.iter().map(|(path, content)| Item::File(path, content)).collect();
        let first = sealed(&items, 0).unwrap();
        items.reverse();
        prop_assert_eq!(&first, &sealed(&items, time).unwrap());
        for (path, content) in &files {
            let found = read_member(first.as_slice(), |member| member == Path::new(path)).unwrap();
            prop_assert_eq!(found.as_deref(), Some(content.as_bytes()));
        }
    }
}
