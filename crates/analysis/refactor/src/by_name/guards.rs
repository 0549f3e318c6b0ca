//! What a framework finds by a name or a place, where no source at hand says so. Each guard gives its reason.

use php::{ClassRef, GlobalRef, MemberRef};
use source::words::Word;
use syntax::paths::{file_name, folder_of, prefix};
use syntax::php::{MemberKind, NameKind, short_name};

use super::{Edit, Inquiry};
use crate::is_test_case;
use crate::occurrence::folded;
use crate::symbol::Target;

const LARAVEL: &str = "laravel/framework";
/// How the packages of the frameworks begin that have no conventions here, beside those named `…/framework`.
const FRAMEWORKS: [&str; 12] = [
    "cakephp/cakephp",
    "cakephp/orm",
    "drupal/core",
    "illuminate/database",
    "laminas/laminas-mvc",
    "laravel/lumen",
    "livewire/livewire",
    "magento/product",
    "nette/application",
    "typo3/cms-core",
    "yiisoft/yii",
    "zendframework/zend",
];
/// Laravel loads every class in these folders.
const SCANNED_BY_LARAVEL: [&str; 3] = ["/Console/Commands/", "/Listeners/", "/migrations/"];
/// A view or a command line names the classes in these.
const NAMED_BY_LARAVEL: [&str; 3] = ["/Livewire/", "/View/Components/", "/seeders/"];
const CALLED_BY_LARAVEL: [&str; 2] = ["boot", "handle"];

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn guard(&self, target: Target<'a>) -> Option<String> {
        match (target, target.class()) {
            (_, Ok(class)) => {
                let by_framework = || self.class_of_framework(class).or_else(|| self.paired_like_parents(class));
                self.loaded_by_file_name(class).or_else(by_framework)
            }
            (Target::Global(global), _) => self.hook(global),
            (Target::Member(member), _) => self.member_of_framework(member),
        }
    }

    fn uninstalled_framework(&self) -> Option<String> {
        let is_framework =
            |name: &str| name.ends_with("/framework") || FRAMEWORKS.iter().any(|start| name.starts_with(start));
        let is_installed = |name: &str| {
            let vendor = prefix(folder_of(name));
            self.model.files.dependencies().packages().any(|package| package.name.starts_with(&vendor))
        };
        self.model.files.dependencies().required.iter().find(|name| is_framework(name) && !is_installed(name)).cloned()
    }

    fn is_laravels(&self, class: ClassRef<'a>, folders: &[&str]) -> bool {
        let path = format!("/{}", class.path());
        folders.iter().any(|folder| path.contains(folder)) && self.model.files.dependencies().required.contains(LARAVEL)
    }

    pub(super) fn found_by_folder(&self, class: ClassRef<'a>) -> Option<String> {
        let is_scanned = matches!(self.edit, Edit::Deletion) && self.is_laravels(class, &SCANNED_BY_LARAVEL);
        let is_found = is_scanned || self.is_laravels(class, &NAMED_BY_LARAVEL);
        is_found.then(|| "Laravel finds the classes in this folder by itself".to_owned())
    }

    fn class_of_framework(&self, class: ClassRef<'a>) -> Option<String> {
        if !class.is_concrete() || is_test_case(self.model, class) {
            return None;
        }
        let is_deletion = matches!(self.edit, Edit::Deletion);
        if let Some(reason) = self.found_by_folder(class) {
            return Some(reason);
        }
        let is_provider =
            |module: String| folded(short_name(class.name())) == folded(&format!("{module}ServiceProvider"));
        if self.drupal_module(class.path()).is_some_and(is_provider) {
            return Some("Drupal finds a module's service provider by its name".to_owned());
        }
        let framework = self.uninstalled_framework()?;
        let may_be_found = self.is_unused || (!is_deletion && !self.model.lineage(class).has_all_code());
        may_be_found.then(|| format!("`{framework}` is not installed, and may go by its name"))
    }

    /// `Even extends Rule` and `EvenChecker extends RuleChecker` are likely paired by name, as their parents are.
    fn paired_like_parents(&self, class: ClassRef<'a>) -> Option<String> {
        let missing = |class: ClassRef<'a>| self.model.lineage(class).missing.clone();
        let is_pair = |stem: ClassRef<'a>, partner: ClassRef<'a>| {
            let Some(ending) = partner.name().strip_prefix(stem.name()) else { return false };
            let mut stems = missing(partner).into_iter().filter_map(|parent| parent.strip_suffix(ending));
            stems.any(|parent| missing(stem).contains(&parent))
        };
        if missing(class).is_empty() {
            return None;
        }
        let stems = self.stems(class).into_iter().filter(|stem| is_pair(*stem, class));
        let partners = self.partners(class).into_iter().filter(|partner| is_pair(class, *partner));
        let mut others = stems.chain(partners.filter(|_| !matches!(self.edit, Edit::Deletion)));
        let other = others.find(|other| !self.is_renamed_too(*other))?;
        Some(format!("a parent that is not installed may pair it with `{}` by their names", other.name()))
    }

    fn member_of_framework(&self, member: MemberRef<'a>) -> Option<String> {
        let is_method = member.get().kind == MemberKind::Method;
        if !member.is_public() || !is_method || is_test_case(self.model, member.class) {
            return None;
        }
        let is_called =
            CALLED_BY_LARAVEL.contains(&member.name()) && self.is_unused && self.is_laravels(member.class, &["/"]);
        if is_called || self.is_laravels(member.class, &NAMED_BY_LARAVEL) {
            return Some("Laravel or a view may call it by its name".to_owned());
        }
        if !self.is_unused {
            return None;
        }
        // A static method that takes a package's object, and that nothing calls, is that package's to call.
        let parameters = member.parameters().iter().filter(|_| member.get().signature.is_static);
        let mut taken = parameters.flat_map(|parameter| &parameter.classes);
        let missing =
            taken.find(|name| name.contains('\\') && self.model.classes_named(name, member.file()).is_empty());
        let package = missing.cloned().or_else(|| self.uninstalled_framework())?;
        Some(format!("`{package}` is not installed, and may call it by its name"))
    }

    fn hook(&self, global: GlobalRef<'a>) -> Option<String> {
        let (file, name) = (global.file(), global.get().full_name.as_str());
        if global.get().kind != NameKind::Function {
            return None;
        }
        if let Some(module) = self.drupal_module(&file.path) {
            let starts = [&format!("{module}_"), "hook_", "template_", "theme_"];
            let is_named_so = starts.iter().any(|start| name.starts_with(start));
            let declaration = &global.get().declaration;
            let docblock = file.slice(php_ast::Span::new(declaration.whole.start, declaration.name.start));
            let is_hook = is_named_so && (self.is_unused || docblock.contains("hook_"));
            return is_hook.then(|| "Drupal finds a hook by its name".to_owned());
        }
        let is_wordpress =
            || !self.model.files.holding(["add_action", "add_filter", "ABSPATH"].map(Word::of)).is_empty();
        (name.starts_with("wp_") && is_wordpress())
            .then(|| "WordPress lets a plugin replace a function of this name".to_owned())
    }

    /// The name of the nearest module, theme or profile above a file.
    fn drupal_module(&self, path: &str) -> Option<String> {
        let files = self.model.files.all().iter();
        let markers = files.filter(|file| file.path.ends_with(".info.yml") || file.path.ends_with(".info"));
        let above = markers.filter(|marker| path.starts_with(&prefix(folder_of(&marker.path))));
        let nearest = above.max_by_key(|marker| folder_of(&marker.path).len())?;
        file_name(&nearest.path).split('.').next().map(str::to_owned)
    }

    /// WordPress has `Guest_Card` in `class-guest-card.php`, where the project's own autoloader looks for it.
    fn loaded_by_file_name(&self, class: ClassRef<'a>) -> Option<String> {
        let (name, short) = (file_name(class.path()), short_name(class.name()));
        let is_spelled_otherwise = name != format!("{short}.php") && folded(name).contains(&folded(short));
        if !is_spelled_otherwise || matches!(self.edit, Edit::Deletion) {
            return None;
        }
        let loaders = self.model.files.with_any(["spl_autoload_register", "__autoload"].map(Word::of));
        let loader = loaders.into_iter().find(|loader| loader.path != class.path())?;
        Some(format!("the autoloader in `{}` may find the file `{name}` by the class's name", loader.path))
    }
}
