//! Translation catalogues, and the places that use their keys.

mod listing;
mod php_uses;
mod rename;
mod rename_in_catalogue;
mod unused;
mod uses;
mod verdict;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rename::rename_translation;
use rustc_hash::FxHashSet;
use source::{File, FileRange};
use syntax::value::Node;
use syntax::{Language, paths};
use uses::MessageUse;

use crate::app::{App, Link, NameKind};
use crate::conventions::services::Services;
use crate::conventions::shared::rename::Renamer;
use crate::conventions::shared::{Convention, Listing, Mistake, Model, Rule, Survey, UnusedName};

/// The owner of a key is its domain.
pub const TRANSLATION: NameKind = NameKind("translation");
const UNKNOWN_KEY: &str = "unknown translation key";

pub struct Translator;

impl Convention for Translator {
    fn links_to_check(&self, model: &Model<'_>) -> Vec<Link> {
        model.message_uses().iter().filter_map(MessageUse::link).collect()
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule {
            unknown_reason: |key| {
                format!("the catalogues of the domain `{}` are not installed, or cannot all be read", key.owner())
            },
            ..Rule::new(TRANSLATION, UNKNOWN_KEY, |model, link| {
                verdict::judge(model, link.target.owner(), link.target.name())
            })
        }]
    }

    fn mistakes(&self, model: &Model<'_>) -> Vec<Mistake> {
        verdict::form_texts_in_no_domain(model).collect()
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("translations", &[], listing::translations).with_distinctive_names()]
    }

    fn unused(&self, survey: &Survey<'_, '_>) -> Vec<UnusedName> {
        unused::keys(survey)
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: TRANSLATION, rename: rename_translation }]
    }
}

impl Model<'_> {
    pub fn translations(&self) -> &Translations {
        self.part(|| Translations::load(&self.app, &self.services))
    }

    pub fn message_uses(&self) -> &[MessageUse] {
        self.part(|| uses::message_uses(&self.app, &self.callables)).as_slice()
    }
}

pub const DEFAULT_DOMAIN: &str = "messages";
const ICU_SUFFIX: &str = "+intl-icu";
/// The formats that Symfony loads, and that are not read here.
const UNREAD_FORMATS: [&str; 6] = ["csv", "dat", "ini", "mo", "po", "ts"];
/// Symfony's components that bring catalogues, each with its domain.
const COMPONENTS: [(&str, &str); 3] =
    [("symfony/validator", "validators"), ("symfony/form", "validators"), ("symfony/security-core", "security")];

pub struct Catalogue {
    pub locale: String,
    pub file: Arc<File>,
}

impl Catalogue {
    pub fn is_readable(&self) -> bool {
        !matches!(self.file.language(), None | Some(Language::Script))
    }

    /// Whether all of its keys are known.
    fn is_known(&self) -> bool {
        if !self.is_readable() {
            return false;
        }
        let facts = self.file.facts();
        let is_php = self.file.language() == Some(Language::Php);
        facts.fault.is_none() && (!is_php || (facts.document.is_array() && facts.document.is_known()))
    }

    pub fn place_of(&self, key: &str) -> Option<FileRange> {
        let span = self.is_readable().then(|| self.file.message_spans().get(key))??;
        Some(FileRange::at(&self.file.path, *span))
    }
}

#[derive(Default)]
struct Domain {
    /// Those of the default locale come first.
    catalogues: Vec<Catalogue>,
    /// Set once all of them are parsed.
    is_known: OnceCell<bool>,
    /// Joined, since a domain can be spread over thousands of files.
    default_locale_keys: OnceCell<FxHashSet<String>>,
    all_keys: OnceCell<FxHashSet<String>>,
}

pub struct Translations {
    domains: Rc<BTreeMap<String, Domain>>,
    pub default_locale: String,
    /// A folder that is not known, a loader or a decorator can have any key.
    pub may_have_more: bool,
}

impl Translations {
    pub fn load(app: &App<'_>, services: &Services) -> Self {
        let configured_locale = app.setting("framework", "default_locale").map(|locale| app.expand(locale));
        let default_locale = configured_locale.filter(|locale| !locale.contains('%')).unwrap_or_else(|| "en".into());
        let (folders, are_all_folders) = folders(app);
        let key = format!("{default_locale} {folders:?}");
        let domains = app.once(&key, || domains_in(app, &folders, &default_locale));
        Self { domains, default_locale, may_have_more: !are_all_folders || has_own_source(app, services) }
    }

    pub fn domains(&self) -> impl Iterator<Item = &str> {
        self.domains.keys().map(String::as_str)
    }

    /// They are parsed only when a key is asked of them.
    pub fn catalogues(&self, domain: &str) -> &[Catalogue] {
        self.domains.get(domain).map_or(&[], |domain| &domain.catalogues)
    }

    /// Parses all of the domain's catalogues side by side, and tells whether all their keys are known.
    pub fn read_domain(&self, domain: &str) -> bool {
        let Some(Domain { catalogues, is_known, .. }) = self.domains.get(domain) else { return true };
        *is_known.get_or_init(|| {
            source::parse_all(catalogues.iter().filter(|one| one.is_readable()).map(|one| &one.file));
            catalogues.iter().all(Catalogue::is_known)
        })
    }

    pub fn in_default_locale(&self, domain: &str) -> impl Iterator<Item = &Catalogue> {
        self.catalogues(domain).iter().take_while(|catalogue| catalogue.locale == self.default_locale)
    }

    /// Nearly every key is in the default locale, and the other catalogues are then left unread.
    pub fn has(&self, domain: &str, key: &str) -> bool {
        let Some(Domain { catalogues, default_locale_keys, all_keys, .. }) = self.domains.get(domain) else {
            return false;
        };
        default_locale_keys.get_or_init(|| keys_of(self.in_default_locale(domain))).contains(key)
            || all_keys.get_or_init(|| keys_of(catalogues.iter())).contains(key)
    }

    pub fn definitions(&self, domain: &str, key: &str) -> Vec<(&Catalogue, FileRange)> {
        self.read_domain(domain);
        self.catalogues(domain).iter().filter_map(|catalogue| Some((catalogue, catalogue.place_of(key)?))).collect()
    }
}

fn domains_in(app: &App<'_>, folders: &[String], default_locale: &str) -> BTreeMap<String, Domain> {
    let mut domains: BTreeMap<String, Domain> = BTreeMap::new();
    for file in folders.iter().flat_map(|folder| app.files.on_disk(folder)) {
        if let Some((domain, locale)) = domain_and_locale(&file) {
            let catalogue = Catalogue { locale: locale.to_owned(), file: file.clone() };
            domains.entry(domain.to_owned()).or_default().catalogues.push(catalogue);
        }
    }
    for Domain { catalogues, .. } in domains.values_mut() {
        catalogues.sort_by_cached_key(|catalogue| (catalogue.locale != default_locale, catalogue.file.path.clone()));
        catalogues.dedup_by(|later, earlier| later.file.path == earlier.file.path);
    }
    domains
}

fn keys_of<'a>(catalogues: impl Iterator<Item = &'a Catalogue>) -> FxHashSet<String> {
    let readable: Vec<&Arc<File>> = catalogues.filter(|one| one.is_readable()).map(|one| &one.file).collect();
    source::parse_all(readable.iter().copied());
    readable.iter().flat_map(|file| file.message_spans().keys().cloned()).collect()
}

/// Whether it is an identifier, as `post.title` is, and could not be meant for a reader as it stands.
pub fn is_identifier(key: &str) -> bool {
    let is_in_identifier = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    key.chars().all(is_in_identifier)
        && key.starts_with(|first: char| first.is_ascii_lowercase())
        && key.trim_end_matches('.').contains(['.', '_'])
        && !key.ends_with('.')
}

/// Those in which Symfony looks, and whether all of them are known.
fn folders(app: &App<'_>) -> (Vec<String>, bool) {
    let mut folders = Vec::new();
    for (package, _) in COMPONENTS {
        folders.extend(app.package_folder(package).map(|folder| format!("{folder}/Resources/translations")));
    }
    for folder in app.bundles().iter().filter_map(|bundle| bundle.folder.as_ref()) {
        let layouts = ["Resources/translations", "translations"].map(|inside| paths::prefix(folder) + inside);
        folders.extend(layouts.into_iter().find(|folder| app.files.is_folder(folder)));
    }
    if let Some(older) = app.older_resources() {
        folders.extend(app.bundles().iter().map(|bundle| format!("{older}/{}/translations", bundle.name)));
        folders.push(format!("{older}/translations"));
    }
    let settings: Vec<&Node> = app.settings("framework", "translator").collect();
    let default_path = settings.iter().map(|translator| translator.get("default_path")).rfind(|path| !path.is_null());
    if default_path.is_none() {
        folders.push(app.path("translations"));
    }
    let mut are_all = !is_configured_by_builder(app) && settings.iter().all(|one| one.is_array() || one.is_known());
    for path in settings.iter().flat_map(|translator| translator.get("paths").list()).chain(default_path) {
        let folder = path.text().and_then(|path| paths::join(&app.root, &app.expand(path)));
        // Symfony lets only the default folder be absent, so any other is yet to be installed.
        let is_default = |folder: &str| Some(path) == default_path && !folder.contains('%');
        let folder = folder.filter(|folder| is_default(folder) || app.files.is_folder(folder));
        are_all &= folder.is_some();
        folders.extend(folder);
    }
    (folders, are_all)
}

/// `FrameworkConfig` is not read.
fn is_configured_by_builder(app: &App<'_>) -> bool {
    let mut in_php = app.files.under(&app.path("config/")).filter(|file| file.language() == Some(Language::Php));
    in_php.any(|file| file.contains("->translator(") && (file.contains("->defaultPath(") || file.contains("->paths(")))
}

fn has_own_source(app: &App<'_>, services: &Services) -> bool {
    let is_loader = |parent: &str| parent.starts_with("Symfony\\Component\\Translation\\Loader\\");
    ["translator", "translator.default"].iter().any(|id| !services.decorators(id).is_empty())
        || *app.once("translation loader", || app.own_classes().any(|class| class.supertypes().any(is_loader)))
}

/// Of `admin+intl-icu.de.yaml`.
fn domain_and_locale(file: &File) -> Option<(&str, &str)> {
    let (stem, format) = paths::file_name(&file.path).rsplit_once('.')?;
    let (domain, locale) = stem.rsplit_once('.')?;
    let is_read = matches!(file.language(), Some(Language::Yaml | Language::Xliff | Language::Php | Language::Json));
    (is_read || UNREAD_FORMATS.contains(&format)).then_some((domain.trim_end_matches(ICU_SUFFIX), locale))
}

/// Whether one of Symfony's components has keys in this domain, and is not installed.
pub fn lacks_component_of(app: &App<'_>, domain: &str) -> bool {
    let is_installed = |package| app.package_folder(package).is_some_and(|folder| app.files.is_folder(&folder));
    let mut suppliers = COMPONENTS.iter().filter(|(_, supplied)| *supplied == domain).peekable();
    suppliers.peek().is_some() && !suppliers.any(|(package, _)| is_installed(package))
}
