//! A disposable copy of the fixture.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::outcome::{Outcome, same};
use crate::subject::Subject;

const FIXTURE: &str = "acceptance/apps/fixture";
/// A file of the conventions' application, what it uses of 6.4, and what takes its place.
const REMOVED_IN_SYMFONY_8: [[&str; 3]; 2] = [
    ["config/routes.yaml", "errors.xml", "errors.php"],
    ["src/Controller/Api/HealthController.php", "Annotation\\Route", "Attribute\\Route"],
];
const CONVENTIONS: &str = "acceptance/apps/conventions";
const SHOP: &str = "acceptance/apps/shop";
/// Every check also shows that a folder with such a name can be mounted.
const FOLDER_NAME: &str = r#"a b,c:d"e"#;
/// Docker cannot relabel a folder whose name has a colon.
const FOLDER_NAME_UNDER_SELINUX: &str = r#"a b,c"e"#;

const COMPOSER_INSTALL: &str = r#"
export HOME=/tmp COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_DISABLE_NETWORK=1
composer config --global repositories.packagist false
composer config --global repositories.locked '{"type": "path", "url": "/workspace/.packages/*", "options": {"symlink": false}}'
composer install --no-scripts --no-plugins --no-interaction"#;

pub struct Checkout {
    pub root: PathBuf,
    _temporary: tempfile::TempDir,
}

/// Every file, folder and link of a checkout, by its relative name.
#[derive(Clone)]
pub struct Snapshot(BTreeMap<String, Entry>);

#[derive(Clone, PartialEq)]
struct Entry {
    mode: u32,
    /// Empty for anything but a file.
    content: Vec<u8>,
}

impl Entry {
    fn describe(&self) -> String {
        format!("{:o} {}", self.mode, self.content.escape_ascii())
    }
}

/// A named pipe that a language server waits on. Dropping it removes the pipe, and ends the read.
pub struct BlockedIndex {
    path: PathBuf,
    _writer: fs_err::File,
}

impl Drop for BlockedIndex {
    fn drop(&mut self) {
        let _ = fs_err::remove_file(&self.path);
    }
}

impl Checkout {
    /// The fixture with its `vendor/`, and with generated copies of its sources where git ignores them.
    pub fn install(subject: &Subject) -> Outcome<Self> {
        let checkout = Self::copy_of(Path::new(FIXTURE))?;
        checkout.composer_install(subject, "--working-dir=demo --no-dev")?;
        // The first is ignored by the kit's .gitignore, which lies outside `--project demo`.
        for (ignored, up_to_demo) in [("demo/generated", ".."), ("demo/var/copy", "../..")] {
            let copy = checkout.root.join(ignored);
            copy_folder(&checkout.root.join("demo/src"), &copy.join("src"))?;
            copy_folder(&checkout.root.join("demo/assets/controllers"), &copy.join("controllers"))?;
            let script = format!("import {{ shout }} from '{up_to_demo}/assets/lib/format.js';\nshout('');\n");
            checkout.write(&format!("{ignored}/use.js"), script)?;
        }
        Ok(checkout)
    }

    /// The application that uses every convention of Symfony, with its packages installed.
    pub fn with_conventions(subject: &Subject) -> Outcome<Self> {
        let checkout = Self::copy_of(Path::new(CONVENTIONS))?;
        checkout.require_given_symfony(subject, "composer.json")?;
        checkout.composer_install(subject, "")?;
        if !checkout.root.join("vendor/symfony/routing/Annotation").exists() {
            for [path, removed, successor] in REMOVED_IN_SYMFONY_8 {
                checkout.write(path, fs_err::read_to_string(checkout.root.join(path))?.replace(removed, successor))?;
            }
        }
        Ok(checkout)
    }

    /// The application with entities, forms and translations in `shop/`, with its packages installed.
    pub fn with_shop(subject: &Subject) -> Outcome<Self> {
        Self::with_altered_shop(subject, |_| Ok(()))
    }

    /// `alter` comes before the packages are installed.
    pub fn with_altered_shop(subject: &Subject, alter: impl FnOnce(&Self) -> Outcome) -> Outcome<Self> {
        let checkout = Self::empty()?;
        copy_folder(Path::new(SHOP), &checkout.root.join("shop"))?;
        alter(&checkout)?;
        checkout.require_given_symfony(subject, "shop/composer.json")?;
        checkout.composer_install(subject, "--working-dir=shop")?;
        Ok(checkout)
    }

    /// A trial can bring a newer Symfony than the locked one, and the index reads the version from the manifest.
    fn require_given_symfony(&self, subject: &Subject, manifest: &str) -> Outcome {
        let version = subject.symfony_version()?;
        let (release, _patch) = version.rsplit_once('.').ok_or(format!("`{version}` is no version of Symfony"))?;
        let text = fs_err::read_to_string(self.root.join(manifest))?;
        self.write(manifest, text.replace("^6.4", &format!("^{release}")))
    }

    pub fn composer_install(&self, subject: &Subject, flags: &str) -> Outcome {
        for input in ["symfony", "phpunit"] {
            copy_folder(&subject.options.inputs.join(input), &self.root.join(".packages"))?;
        }
        subject.shell(&self.root, true, &format!("{COMPOSER_INSTALL} {flags}\nrm -r .packages"))?;
        Ok(())
    }

    pub fn copy(&self) -> Outcome<Self> {
        Self::copy_of(&self.root)
    }

    pub fn empty() -> Outcome<Self> {
        let temporary = tempfile::tempdir()?;
        let name = if engine::enforces_selinux() { FOLDER_NAME_UNDER_SELINUX } else { FOLDER_NAME };
        let root = temporary.path().join(name);
        fs_err::create_dir(&root)?;
        Ok(Self { root, _temporary: temporary })
    }

    /// `App\Greeter`, and `count` classes that call its method `greet`.
    pub fn with_callers(count: usize) -> Outcome<Self> {
        let checkout = Self::empty()?;
        let write_class = |name: &str, method: &str, statement: &str| {
            let body = format!("    public function {method}: string\n    {{\n        return {statement};\n    }}\n");
            checkout
                .write(&format!("src/{name}.php"), format!("<?php\n\nnamespace App;\n\nclass {name}\n{{\n{body}}}\n"))
        };
        checkout.write("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#)?;
        write_class("Greeter", "greet()", "'hello'")?;
        for number in 0..count {
            write_class(&format!("Caller{number}"), "call(Greeter $host)", "$host->greet()")?;
        }
        Ok(checkout)
    }

    /// Keeps the folder itself, which a container may have mounted.
    pub fn clear(&self) -> Outcome {
        for entry in fs_err::read_dir(&self.root)? {
            let path = entry?.path();
            if path.is_dir() { fs_err::remove_dir_all(path)? } else { fs_err::remove_file(path)? }
        }
        Ok(())
    }

    pub fn copy_of(source: &Path) -> Outcome<Self> {
        let checkout = Self::empty()?;
        copy_folder(source, &checkout.root)?;
        Ok(checkout)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Outcome {
        fs_err::create_dir_all(self.root.join(path).with_file_name(""))?;
        Ok(fs_err::write(self.root.join(path), content)?)
    }

    pub fn write_program(&self, path: &str, content: &str) -> Outcome {
        self.write(path, content)?;
        self.set_mode(path, 0o755)
    }

    pub fn set_mode(&self, path: &str, mode: u32) -> Outcome {
        Ok(fs_err::set_permissions(self.root.join(path), PermissionsExt::from_mode(mode))?)
    }

    pub fn make_pipe(&self, path: &str) -> Outcome {
        Ok(rustix::fs::mkfifoat(rustix::fs::CWD, self.root.join(path), rustix::fs::Mode::RWXU)?)
    }

    /// A path that is removed with the checkout, and is not in it.
    pub fn beside(&self, name: &str) -> String {
        self.root.with_file_name(name).to_string_lossy().into_owned()
    }

    /// The index cannot be completed until the result is dropped: a file that it needs is a pipe.
    pub fn block_index(&self, subject: &Subject) -> Outcome<BlockedIndex> {
        let name = match subject.backend()? {
            "php_phpantom" => ".phpantom.toml",
            _ => "demo/vendor/held.php",
        };
        self.make_pipe(name)?;
        let path = self.root.join(name);
        // Opened only to write, it would wait for a reader.
        let writer = fs_err::OpenOptions::new().read(true).write(true).open(&path)?;
        Ok(BlockedIndex { path, _writer: writer })
    }

    pub fn snapshot(&self) -> Outcome<Snapshot> {
        let mut entries = BTreeMap::new();
        for (path, name) in walk(&self.root)? {
            let mode = fs_err::symlink_metadata(&path)?.permissions().mode();
            let content = if path.is_file() { fs_err::read(&path)? } else { Vec::new() };
            entries.insert(name.to_string_lossy().into_owned(), Entry { mode, content });
        }
        Ok(Snapshot(entries))
    }

    /// Fails unless the checkout is `expected`, entry for entry and byte for byte.
    pub fn must_equal(&self, Snapshot(expected): &Snapshot) -> Outcome {
        let Snapshot(found) = self.snapshot()?;
        let names: BTreeSet<&String> = found.keys().chain(expected.keys()).collect();
        for name in names {
            let (found, expected) = (found.get(name), expected.get(name));
            if found != expected {
                same(&format!("`{name}`"), found.map(Entry::describe), expected.map(Entry::describe))?;
            }
        }
        Ok(())
    }
}

impl Snapshot {
    pub fn rename(&mut self, path: &str, new_path: &str) -> Outcome {
        let entry = self.0.remove(path).ok_or(format!("the fixture has no `{path}`"))?;
        self.0.insert(new_path.to_owned(), entry);
        Ok(())
    }

    /// Replaces the one place in a file that holds `from`.
    pub fn replace(&mut self, path: &str, from: &str, to: &str) -> Outcome {
        let Entry { content, .. } = self.0.get_mut(path).ok_or(format!("the fixture has no `{path}`"))?;
        let starts: Vec<usize> =
            (0..content.len()).filter(|start| content[*start..].starts_with(from.as_bytes())).collect();
        let [start] = starts[..] else {
            return Err(format!("`{path}` holds {from:?} {} times", starts.len()).into());
        };
        content.splice(start..start + from.len(), to.bytes());
        Ok(())
    }
}

/// `root` and everything below it, as its path and its relative name.
fn walk(root: &Path) -> Outcome<Vec<(PathBuf, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).build() {
        let path = entry?.into_path();
        let name = path.strip_prefix(root)?.to_owned();
        entries.push((path, name));
    }
    Ok(entries)
}

/// Each file below `root`, as its path and its relative name.
pub fn files_below(root: &Path) -> Outcome<Vec<(PathBuf, PathBuf)>> {
    let mut entries = walk(root)?;
    entries.retain(|(path, _)| path.is_file());
    Ok(entries)
}

pub fn copy_folder(from: &Path, to: &Path) -> Outcome {
    for (path, name) in walk(from)? {
        if path.is_dir() {
            fs_err::create_dir_all(to.join(name))?;
        } else {
            fs_err::copy(path, to.join(name))?;
        }
    }
    Ok(())
}
