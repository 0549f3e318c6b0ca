//! A disposable copy of the fixture.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::subject::Subject;
use crate::{Outcome, same, selinux};

const FIXTURE: &str = "acceptance/fixture";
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

/// Every entry's mode and, for a file, its content.
#[derive(Clone)]
pub struct Snapshot(BTreeMap<String, (u32, Vec<u8>)>);

impl Checkout {
    /// The fixture with its `vendor/`, and with generated copies of its sources where git ignores them.
    pub fn install(subject: &Subject) -> Outcome<Self> {
        let checkout = Self::copy_of(Path::new(FIXTURE))?;
        checkout.composer_install(subject, "--working-dir=demo --no-dev")?;
        // The first is ignored by the kit's .gitignore, which lies outside `--project demo`.
        for ignored in ["demo/generated", "demo/var/copy"] {
            copy_folder(&checkout.root.join("demo/src"), &checkout.root.join(ignored).join("src"))?;
            copy_folder(
                &checkout.root.join("demo/assets/controllers"),
                &checkout.root.join(ignored).join("controllers"),
            )?;
            checkout.write(
                &format!("{ignored}/use.js"),
                format!(
                    "import {{ shout }} from '{}assets/lib/format.js';\nshout('');\n",
                    "../".repeat(ignored.matches('/').count())
                ),
            )?;
        }
        Ok(checkout)
    }

    pub fn composer_install(&self, subject: &Subject, flags: &str) -> Outcome {
        for input in ["symfony", "phpunit"] {
            copy_folder(&subject.options.inputs.join(input), &self.root.join(".packages"))?;
        }
        subject.shell(&self.root, true, &format!("{COMPOSER_INSTALL} {flags}\nrm -r .packages")).map(drop)
    }

    pub fn copy(&self) -> Outcome<Self> {
        Self::copy_of(&self.root)
    }

    pub fn empty() -> Outcome<Self> {
        let temporary = tempfile::tempdir()?;
        let name = if selinux::is_enforcing() { FOLDER_NAME_UNDER_SELINUX } else { FOLDER_NAME };
        let root = temporary.path().join(name);
        fs_err::create_dir(&root)?;
        Ok(Self { root, _temporary: temporary })
    }

    /// `App\Greeter`, and so many classes that call its method `greet`.
    pub fn with_callers(count: usize) -> Outcome<Self> {
        let checkout = Self::empty()?;
        let class = |name: &str, method: &str, statement: &str| {
            let body = format!("    public function {method}: string\n    {{\n        return {statement};\n    }}\n");
            checkout
                .write(&format!("src/{name}.php"), format!("<?php\n\nnamespace App;\n\nclass {name}\n{{\n{body}}}\n"))
        };
        checkout.write("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#)?;
        class("Greeter", "greet()", "'hello'")?;
        for number in 0..count {
            class(&format!("Caller{number}"), "call(Greeter $host)", "$host->greet()")?;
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
        Ok(fs_err::set_permissions(self.root.join(path), PermissionsExt::from_mode(0o755))?)
    }

    /// A path that is removed with the checkout, and is not in it.
    pub fn beside(&self, name: &str) -> String {
        self.root.with_file_name(name).to_string_lossy().into_owned()
    }

    /// The index cannot be completed until the result is dropped: a file that it needs is a pipe.
    pub fn hold_index(&self, subject: &Subject) -> Outcome<impl Drop + use<>> {
        struct Hold(PathBuf, #[expect(dead_code, reason = "closing it ends the read")] fs_err::File);
        impl Drop for Hold {
            fn drop(&mut self) {
                let _ = fs_err::remove_file(&self.0);
            }
        }
        let path =
            self.root.join(if subject.backend() == "php_phpantom" { ".phpantom.toml" } else { "demo/vendor/held.php" });
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU)?;
        let pipe = fs_err::OpenOptions::new().read(true).write(true).open(&path)?;
        Ok(Hold(path, pipe))
    }

    pub fn snapshot(&self) -> Outcome<Snapshot> {
        let mut entries = BTreeMap::new();
        for (path, name) in walk(&self.root)? {
            let content = if path.is_file() { fs_err::read(&path)? } else { Vec::new() };
            entries.insert(
                name.to_string_lossy().into_owned(),
                (fs_err::symlink_metadata(&path)?.permissions().mode(), content),
            );
        }
        Ok(Snapshot(entries))
    }

    /// Fails unless the checkout is `expected`, entry for entry and byte for byte.
    pub fn must_equal(&self, expected: &Snapshot) -> Outcome {
        let found = self.snapshot()?;
        let show = |entry: Option<&(u32, Vec<u8>)>| {
            entry.map(|(mode, content)| format!("{mode:o} {}", content.escape_ascii()))
        };
        for path in found.0.keys().chain(expected.0.keys()).collect::<BTreeSet<_>>() {
            if found.0.get(path) != expected.0.get(path) {
                same(&format!("`{path}`"), show(found.0.get(path)), show(expected.0.get(path)))?;
            }
        }
        Ok(())
    }
}

impl Snapshot {
    /// Replaces the one place in a file that holds `from`.
    pub fn replace(&mut self, path: &str, from: &str, to: &str) -> Outcome {
        let (_, content) = self.0.get_mut(path).ok_or(format!("the fixture has no `{path}`"))?;
        let places: Vec<usize> = (0..content.len()).filter(|at| content[*at..].starts_with(from.as_bytes())).collect();
        let [at] = places[..] else { return Err(format!("`{path}` holds {from:?} {} times", places.len()).into()) };
        content.splice(at..at + from.len(), to.bytes());
        Ok(())
    }
}

/// Everything below `root`, as its path and its relative name.
pub fn walk(root: &Path) -> Outcome<Vec<(PathBuf, PathBuf)>> {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build();
    entries
        .map(|entry| {
            Ok((entry.as_ref().map_err(Clone::clone)?.path().to_owned(), entry?.path().strip_prefix(root)?.to_owned()))
        })
        .collect()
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
