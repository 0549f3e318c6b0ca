//! Where a renamed class's file goes, and what else knows that file's place.

use std::collections::BTreeMap;

use php::{GlobalRef, Model};
use php_ast::Span;
use source::File;
use source::Likelihood;
use source::Manifest;
use source::words::Word;
use syntax::paths::{self, file_name, folder_of};
use syntax::php::{NameKind, Role, namespace_of, short_name};
use syntax::text::words_in;

use super::Refusable;
use crate::reference::Report;

/// From each old path to the new.
pub type Moves = BTreeMap<String, String>;

pub fn refuse_unmovable(global: GlobalRef<'_>, new_name: &str) -> Refusable<()> {
    let file = global.file();
    let name = &global.get().full_name;
    let scope = &file.php().scopes[global.get().scope];
    if global.get().kind != NameKind::Class {
        return Err(format!("only a class can move to another namespace, and `{name}` is none"));
    }
    if namespace_of(new_name).is_empty() {
        return Err("a class cannot move to the global namespace".to_owned());
    }
    let neighbours = file.php().globals.iter().filter(|other| other.scope == global.get().scope).count();
    let is_in_nameless_block = scope.namespace_span.is_none() && file.php().scopes.len() > 1;
    if neighbours > 1 || is_in_nameless_block {
        return Err(format!(
            "`{name}` shares `{}` with other declarations, and must first get a file of its own",
            file.path
        ));
    }
    match &file.php().fault {
        Some(fault) => Err(format!("`{}` was not understood: {fault}", file.path)),
        None => Ok(()),
    }
}

/// `path` as seen from `folder`, also if it begins with `/` as it does after `__DIR__`. `None` outside the project.
fn join(folder: &str, path: &str) -> Option<String> {
    paths::join(folder, path.trim_start_matches('/'))
}

/// The way from `folder` to `path`.
fn relative(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split_terminator('/').collect();
    let to: Vec<&str> = path.split('/').collect();
    let common = from.iter().zip(&to).take_while(|(left, right)| left == right).count();
    "../".repeat(from.len() - common) + &to[common..].join("/")
}

/// A namespace with its closing backslash, and the folder of its classes.
struct SourceRoot {
    prefix: String,
    folder: String,
}

impl SourceRoot {
    fn in_manifest(manifest_path: &str, (prefix, folder): (&str, &str)) -> Option<Self> {
        Some(Self { prefix: prefix.to_owned(), folder: join(folder_of(manifest_path), folder)? })
    }

    fn path_of(&self, class: &str) -> Option<String> {
        let below_prefix = class.strip_prefix(&self.prefix)?.replace('\\', "/");
        join(&self.folder, &format!("{below_prefix}.php"))
    }

    /// Without Composer, the folders that a file is in may still spell the end of its namespace.
    fn implied_by(path: &str, class: &str) -> Self {
        let mut folder = folder_of(path);
        let mut namespace = namespace_of(class);
        while !namespace.is_empty() && file_name(folder) == short_name(namespace) {
            folder = folder_of(folder);
            namespace = namespace_of(namespace);
        }
        let prefix = if namespace.is_empty() { String::new() } else { format!("{namespace}\\") };
        Self { prefix, folder: folder.to_owned() }
    }
}

pub fn move_file<'a>(model: &Model<'a>, class: GlobalRef<'a>, new_name: &str, report: &mut Report) -> Refusable<()> {
    let file = class.file();
    let new_path = path_after_rename(model, class, new_name)?;
    let changes_namespace = namespace_of(&class.get().full_name) != namespace_of(new_name);
    report_location_constants(file, changes_namespace, new_path.as_deref(), report);
    if let Some(new_path) = &new_path {
        report_includes(model, file, &Moves::from([(file.path.clone(), new_path.clone())]), report);
    }
    report.change.moves.extend(new_path.map(|new_path| (file.path.clone(), new_path)));
    Ok(())
}

/// A file that is named after its class follows it. `None` if it stays.
pub fn path_after_rename<'a>(model: &Model<'a>, class: GlobalRef<'a>, new_name: &str) -> Refusable<Option<String>> {
    let path = &class.file().path;
    let old_name = &class.get().full_name;
    let is_named_after_it = file_name(path).strip_suffix(".php") == Some(short_name(old_name));
    let new_path = if !is_named_after_it {
        path_by_underscores(path, old_name, new_name)
    } else if namespace_of(old_name) != namespace_of(new_name) {
        path_in_new_namespace(model, class, new_name)?
    } else {
        join(folder_of(path), &format!("{}.php", short_name(new_name)))
    };
    Ok(new_path.filter(|new_path| new_path != path))
}

pub fn report_location_constants(file: &File, changes_namespace: bool, new_path: Option<&str>, report: &mut Report) {
    let changes_folder = new_path.is_some_and(|path| folder_of(path) != folder_of(&file.path));
    for span in &file.php().location_constants {
        let is_namespace = file.slice(*span).eq_ignore_ascii_case("__NAMESPACE__");
        let changes_value = if is_namespace { changes_namespace } else { changes_folder };
        if changes_value {
            report.doubt(file, *span, Likelihood::Receiver, "its value changes with the move", None);
        }
    }
}

/// Whether a PSR-4 prefix of this manifest loads the class.
pub fn is_loaded_by(class: GlobalRef<'_>, manifest_path: &str, (prefix, folder): (&str, &str)) -> bool {
    let root = SourceRoot::in_manifest(manifest_path, (prefix, folder));
    root.and_then(|root| root.path_of(&class.get().full_name)).as_ref() == Some(&class.file().path)
}

/// By PSR-0, `Shop_Box` is in `Shop/Box.php`.
fn path_by_underscores(path: &str, old_name: &str, new_name: &str) -> Option<String> {
    let path_of = |class: &str| {
        let folders = namespace_of(class).replace('\\', "/");
        let stem = short_name(class).replace('_', "/");
        format!("/{folders}/{stem}.php").replace("//", "/")
    };
    let rooted = format!("/{path}");
    let source_root = rooted.strip_suffix(&path_of(old_name))?;
    join(source_root, &path_of(new_name))
}

fn path_in_new_namespace<'a>(model: &Model<'a>, class: GlobalRef<'a>, new_name: &str) -> Refusable<Option<String>> {
    let path = &class.file().path;
    let old_name = &class.get().full_name;
    let holds_class = |root: &SourceRoot| root.path_of(old_name).as_ref() == Some(path);
    for file in model.files.manifests() {
        let manifest = Manifest::of(file);
        let as_root = |entry| SourceRoot::in_manifest(&file.path, entry);
        let roots: Vec<SourceRoot> = manifest.source_roots().into_iter().filter_map(as_root).collect();
        if roots.iter().any(holds_class) {
            let fitting = roots.iter().filter(|root| new_name.starts_with(&root.prefix));
            return match fitting.max_by_key(|root| (root.prefix.len(), holds_class(root))) {
                Some(root) => Ok(root.path_of(new_name)),
                None => {
                    Err(format!("no PSR-4 prefix in `{}` covers `{new_name}`, so it could not be loaded", file.path))
                }
            };
        }
    }
    match SourceRoot::implied_by(path, old_name).path_of(new_name) {
        Some(implied) => Ok(Some(implied)),
        None => Err(format!("no `composer.json` says which folder `{new_name}` belongs in")),
    }
}

/// The strings that name a file which moves, or which is deleted if it is not among the `moves`.
pub fn report_includes<'a>(model: &Model<'a>, moved: &'a File, moves: &Moves, report: &mut Report) {
    let new_path = moves.get(&moved.path).map(String::as_str);
    let own_name = file_name(&moved.path);
    let first_word = words_in(own_name).next().map(|(_, word)| Word::of(word));
    for file in model.files.with_any(first_word) {
        let folder = folder_of(&file.path);
        for literal in &file.php().literals {
            let written = file.slice(literal.span).trim_end_matches(['"', '\'']);
            if file_name(written) != own_name {
                continue;
            }
            let span = Span::new(literal.span.start, literal.span.start + written.len() as u32);
            let is_certain =
                matches!(literal.role, Role::IncludedPath) && join(folder, written).as_ref() == Some(&moved.path);
            if !is_certain {
                let beside = new_path.filter(|new| folder_of(new) == folder_of(&moved.path));
                let written_folder = &written[..written.len() - own_name.len()];
                let replacement = beside.map(|new| format!("{written_folder}{}", file_name(new)));
                report.doubt(file, span, Likelihood::String, "a path may name its file", replacement.as_deref());
                continue;
            }
            report.add_use(file, span);
            if let Some(new_path) = new_path {
                let start = ["/", "./"].into_iter().find(|start| written.starts_with(start)).unwrap_or_default();
                let new_folder = moves.get(&file.path).map_or(folder, |path| folder_of(path));
                report.edit(file, span, &format!("{start}{}", relative(new_folder, new_path)));
            }
        }
    }
}
