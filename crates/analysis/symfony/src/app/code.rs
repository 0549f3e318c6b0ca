//! The files and classes of one application, which are the same in all its environments.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use php::{ClassRef, FileRef, MemberRef};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{File, Files};
use syntax::php::{Attribute, MemberForm};
use syntax::{Language, paths};

use super::kernel::APP_KERNEL;
use super::{BUNDLES_FILE, is_in_tests};

/// An attribute in the application's own code.
#[derive(Clone, Copy)]
pub struct Attributed<'a> {
    pub class: ClassRef<'a>,
    /// The method or property that has the attribute, or whose parameter has it.
    pub member: Option<MemberRef<'a>>,
    pub attribute: &'a Attribute,
}

/// Each list is made once, since a pass over every file waits for memory at each step.
pub struct OwnCode<'a> {
    pub root: String,
    pub is_application: bool,
    pub files: Rc<[&'a Arc<File>]>,
    file_set: FxHashSet<FileRef<'a>>,
    by_language: FxHashMap<Language, Vec<&'a Arc<File>>>,
    classes: OnceCell<Vec<ClassRef<'a>>>,
    attributes: OnceCell<Vec<Attributed<'a>>>,
    children: OnceCell<FxHashMap<String, Vec<&'a str>>>,
}

impl<'a> OwnCode<'a> {
    pub fn parse(all: &'a Files, roots: &BTreeSet<String>, root: &str) -> Self {
        let deeper_roots = roots.iter().filter(|other| other.len() > root.len());
        let foreign_prefixes: Vec<String> = deeper_roots.map(|other| paths::prefix(other)).collect();
        let is_own = |file: &&Arc<File>| !foreign_prefixes.iter().any(|prefix| file.path.starts_with(prefix));
        let files: Rc<[_]> = all.under(&paths::prefix(root)).filter(is_own).collect();
        let mut by_language: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (language, file) in files.iter().filter_map(|file| Some((file.language()?, *file))) {
            by_language.entry(language).or_default().push(file);
        }
        source::parse_all(files.iter().copied().filter(|file| file.may_have_links()));
        Self {
            root: root.to_owned(),
            is_application: foreign_prefixes.is_empty()
                || !root.is_empty()
                || [BUNDLES_FILE, APP_KERNEL].iter().any(|path| all.get(path).is_some()),
            file_set: files.iter().map(|file| FileRef(file)).collect(),
            files,
            by_language,
            classes: OnceCell::new(),
            attributes: OnceCell::new(),
            children: OnceCell::new(),
        }
    }

    /// Its YAML, XML and XLIFF files below each folder whose path ends like this.
    pub fn documents_in(&self, folder: &str) -> impl Iterator<Item = &'a Arc<File>> {
        let languages = [Language::Yaml, Language::Xml, Language::Xliff].into_iter();
        languages.flat_map(|language| self.files_in(language)).copied().filter(move |file| file.path.contains(folder))
    }

    pub fn has(&self, file: &File) -> bool {
        self.file_set.contains(&FileRef(file))
    }

    pub fn files_in(&self, language: Language) -> &[&'a Arc<File>] {
        self.by_language.get(&language).map_or(&[], Vec::as_slice)
    }

    pub fn classes(&self) -> &[ClassRef<'a>] {
        let in_files = || self.files_in(Language::Php).iter().copied().flat_map(|file| ClassRef::named_in(file));
        self.classes.get_or_init(|| in_files().collect())
    }

    pub fn attributes(&self) -> &[Attributed<'a>] {
        self.attributes.get_or_init(|| self.classes().iter().copied().flat_map(attributes_in).collect())
    }

    /// Every class is parsed here, so one index is cheaper than the core's search for each parent. Tests are left out.
    pub fn children(&self, parent: &str) -> &[&'a str] {
        let children = self.children.get_or_init(|| {
            let mut children: FxHashMap<String, Vec<&str>> = FxHashMap::default();
            for class in self.classes().iter().filter(|class| !is_in_tests(&self.root, class.path())) {
                for parent in class.supertypes() {
                    children.entry(parent.to_ascii_lowercase()).or_default().push(class.name());
                }
            }
            children
        });
        children.get(&parent.trim_start_matches('\\').to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }
}

fn attributes_in(class: ClassRef<'_>) -> impl Iterator<Item = Attributed<'_>> {
    let on_class = class.attributes().iter().map(move |attribute| Attributed { class, member: None, attribute });
    // A promoted property has the attributes of its parameter.
    let members = class.methods_and_properties().filter(|member| member.get().form != MemberForm::Promoted);
    on_class.chain(members.flat_map(move |member| {
        let on_parameters = member.parameters().iter().flat_map(|parameter| &parameter.attributes);
        let attributes = member.attributes().iter().chain(on_parameters);
        attributes.map(move |attribute| Attributed { class, member: Some(member), attribute })
    }))
}
