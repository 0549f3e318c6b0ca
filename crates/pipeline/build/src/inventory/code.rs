//! The compiled and bundled code of an image: which packages are inside it, and which of it nothing accounts for.

use std::collections::BTreeMap;

use catalog::{Ecosystem, Inventory, Package};
use serde::{Deserialize, Serialize};

use super::{Filesystem, go};

/// Of ELF and of WebAssembly.
const MAGICS: [&[u8; MAGIC_BYTES]; 2] = [b"\x7fELF", b"\0asm"];
pub(super) const MAGIC_BYTES: usize = 4;
const BUNDLES: [&str; 10] = [".jar", ".war", ".phar", ".dll", ".whl", ".egg", ".pyz", ".tgz", ".asar", ".gem"];
/// The records of installers that are not read here.
const RECORDS: [&str; 4] = [".gemspec", "/composer/installed.json", ".egg-info", ".egg-info/PKG-INFO"];
const DPKG_LISTS: [&str; 2] = ["var/lib/dpkg/info/", "var/lib/dpkg/status.d/"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Code {
    Go(Vec<Package>),
    /// It does not say what it was made from.
    Opaque,
}

impl Code {
    /// `start` is the file's first bytes.
    pub fn is_in(path: &str, start: &[u8]) -> bool {
        MAGICS.iter().any(|magic| start.starts_with(*magic))
            || BUNDLES.iter().chain(&RECORDS).any(|ending| path.ends_with(ending))
    }

    pub fn of(content: &[u8]) -> Self {
        go::modules(content).map_or(Self::Opaque, Self::Go)
    }
}

/// Whether dpkg lists a package's files here.
pub(super) fn is_file_list(path: &str) -> bool {
    path.ends_with(".md5sums") && DPKG_LISTS.iter().any(|folder| path.starts_with(folder))
}

/// Adds the modules of Go programs, and the foreign files.
pub(super) fn account(filesystem: &Filesystem, inventory: &mut Inventory) {
    let owners = owners(filesystem);
    for (path, code) in filesystem.code() {
        // A later layer can put other bytes at a package's path.
        let owner = owners.get(path).filter(|owner| filesystem.layer_of(path) <= filesystem.layer_of(owner.record));
        match (code, owner.map(|owner| owner.ecosystem)) {
            // Debian mends its programs without changing their modules' versions, and has its own advisories.
            (_, Some(Ecosystem::Debian)) | (Code::Opaque, Some(_)) => {}
            (Code::Go(modules), _) => {
                inventory.vendored.extend(modules.iter().cloned());
                inventory.packages.extend(modules.iter().cloned());
            }
            (Code::Opaque, None) => {
                inventory.foreign.extend(filesystem.digest(path).map(|hash| (format!("/{path}"), hash)))
            }
        }
    }
}

struct Owner<'a> {
    ecosystem: Ecosystem,
    /// The path of the record that lists the file.
    record: &'a str,
}

/// By the path of each file that Debian, conda or our own Cargo build says it has made. A wheel or an npm package
/// lists its files too, but not what was compiled into them.
fn owners(filesystem: &Filesystem) -> BTreeMap<String, Owner<'_>> {
    #[derive(Deserialize)]
    struct CondaRecord {
        files: Vec<String>,
    }
    let mut owners = BTreeMap::new();
    for (record, content) in filesystem.kept() {
        let mut own = |ecosystem, path: String| owners.extend([(path, Owner { ecosystem, record })]);
        if is_file_list(record) {
            for (_, path) in content.lines().filter_map(|line| line.split_once("  ")) {
                own(Ecosystem::Debian, path.to_owned());
                // Older packages name `/bin` and `/lib`, which are links into `/usr`.
                own(Ecosystem::Debian, format!("usr/{path}"));
            }
        } else if let Some((prefix, _)) = record.rsplit_once("conda-meta/") {
            let files = serde_json::from_str(content).map_or(Vec::new(), |CondaRecord { files }| files);
            files.iter().for_each(|file| own(Ecosystem::Conda, format!("{prefix}{file}")));
        } else if let Some(program) = record.strip_prefix("usr/share/crates/") {
            own(Ecosystem::Cargo, format!("usr/local/bin/{program}"));
        }
    }
    owners
}

#[cfg(test)]
mod tests {
    use testkit::Item::File;

    use super::*;

    #[test]
    fn code_is_foreign_unless_the_record_of_its_own_layer_lists_it() {
        const ELF: &str = "\x7fELF";
        let lower = [
            File("var/lib/dpkg/info/a.md5sums", "0  usr/bin/a\n0  lib/liba.so\n0  usr/bin/replaced\n"),
            File("opt/x/conda-meta/b-1-0.json", r#"{"files": ["bin/b"]}"#),
            File("usr/share/crates/c", "c v1\n"),
            File("usr/bin/a", ELF),
            File("usr/lib/liba.so", ELF),
            File("usr/bin/replaced", ELF),
            File("usr/bin/unlisted", ELF),
            File("opt/x/bin/b", ELF),
            File("usr/local/bin/c", ELF),
            File("usr/bin/hidden", ELF),
        ];
        let upper = [
            File("usr/bin/replaced", ELF),
            File("usr/bin/.wh.hidden", ""),
            File("opt/x/lib/site-packages/d.libs/libd.so", ELF),
            File("opt/e.data", "\0asm"),
            File("opt/f.jar", "PK"),
            File("opt/g.whl", "PK"),
            File("opt/h.egg-info/PKG-INFO", "Name: h"),
            File("opt/script", "#!"),
        ];
        let mut inventory = Inventory::default();
        account(
            &Filesystem::of_items(&[&lower, &upper], &crate::inventory::packages::is_metadata).unwrap(),
            &mut inventory,
        );
        let expected = [
            "/opt/e.data",
            "/opt/f.jar",
            "/opt/g.whl",
            "/opt/h.egg-info/PKG-INFO",
            "/opt/x/lib/site-packages/d.libs/libd.so",
            "/usr/bin/replaced",
            "/usr/bin/unlisted",
        ];
        assert_eq!(inventory.foreign.keys().collect::<Vec<_>>(), expected);
    }
}
