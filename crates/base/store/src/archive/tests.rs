use names::Digest;
use proptest::prelude::*;
use testkit::{Item, tar_of};

use super::*;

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
    let path = ["p".repeat(149), "q".repeat(150)].join("/");
    let target = "t".repeat(150);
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

/// If this fails, every digest has moved: undo the change, or raise `SEALER_VERSION` and add its line to
/// `sealer-versions.txt`.
#[test]
fn sealing_and_compression_give_the_bytes_they_always_gave() {
    let text: String = (0..50_000u64).map(|number| format!("{} ", number * number % 977)).collect();
    let mut compressed = Vec::new();
    archive_of(&[Item::Folder("d"), Item::File("d/f", &text), Item::Link("l", "d")], 7)
        .unwrap()
        .write_compressed(&mut compressed)
        .unwrap();
    let versions: Vec<&str> = include_str!("sealer-versions.txt").lines().collect();
    assert_eq!(versions.len(), SEALER_VERSION as usize, "each version has one line");
    // The line ends with the digest of a whole image, which the pipeline's tests compare.
    let expected = format!("{SEALER_VERSION} {} ", Digest::of(compressed));
    assert!(versions[versions.len() - 1].starts_with(&expected), "{expected}");
}

proptest! {
    #![proptest_config(testkit::seeded())]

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
