//! The functions, filters and tests that Twig, Symfony and installed packages provide.

use std::sync::Arc;

use php::{CallRef, ClassRef};
use source::File;
use syntax::Language;

use super::{CallableKind, DECLARATIONS, matches_name};
use crate::app::App;
use crate::conventions::services::Services;

// Those of Twig's core and of Symfony's bridge, so that they are known where `vendor/` is not installed.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "absolute_url", "access_decision", "access_decision_for_user", "asset", "asset_version", "attribute", "block",
    "constant", "controller", "csrf_token", "cycle", "date", "dns_prefetch", "dump", "enum", "enum_cases",
    "expression", "field_choices", "field_errors", "field_help", "field_id", "field_label", "field_name",
    "field_value", "form", "form_end", "form_errors", "form_flow_*", "form_help", "form_label", "form_parent",
    "form_rest", "form_row", "form_start", "form_widget", "fragment_uri", "impersonation_*", "importmap", "include",
    "include_only", "is_granted", "is_granted_for_user", "link", "logout_path", "logout_url", "max", "min", "parent",
    "path", "preconnect", "prefetch", "preload", "prerender", "random", "range", "relative_path", "render",
    "render_*", "source", "t", "template_from_string", "url", "workflow_*",
];
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "abbr_class", "abbr_method", "abs", "batch", "capitalize", "column", "convert_encoding", "date", "date_modify",
    "default", "e", "emojify", "escape", "file_excerpt", "file_link", "file_relative", "filter", "find", "first",
    "form_encode_currency", "format", "format_args", "format_args_as_text", "format_file", "format_file_from_text",
    "format_log_message", "humanize", "invoke", "join", "json_encode", "keys", "last", "length", "lower", "map",
    "merge", "nl2br", "number_format", "raw", "reduce", "replace", "reverse", "round", "sanitize_html", "serialize",
    "shuffle", "slice", "sort", "spaceless", "split", "striptags", "title", "trans", "trim", "upper", "url_encode",
    "yaml_dump", "yaml_encode",
];
/// Of a test with two words, the first.
#[rustfmt::skip]
const TESTS: &[&str] = &[
    "constant", "defined", "divisible", "empty", "even", "iterable", "mapping", "none", "null", "odd", "rootform",
    "same", "selectedchoice", "sequence", "true",
];
/// Each is both a function and a filter.
const STIMULUS_HELPERS: [&str; 3] = ["stimulus_action", "stimulus_controller", "stimulus_target"];
/// These add nothing to the lists above that an application's templates call.
const PLAIN_BUNDLES: [&str; 7] = [
    "DebugBundle",
    "FrameworkBundle",
    "MakerBundle",
    "MonologBundle",
    "SecurityBundle",
    "TwigBundle",
    "WebProfilerBundle",
];

pub fn is_built_in(kind: CallableKind, name: &str) -> bool {
    let names = match kind {
        CallableKind::Function => FUNCTIONS,
        CallableKind::Filter => FILTERS,
        CallableKind::Test => TESTS,
    };
    STIMULUS_HELPERS.contains(&name)
        || names.contains(&name)
        || names.iter().any(|declared| matches_name(declared, name))
}

/// What the installed packages declare.
pub struct Provided {
    declared: Vec<(CallableKind, String)>,
    /// The files that give Twig globals.
    with_globals: Vec<Arc<File>>,
    /// No bundle or extension is missing that could declare more.
    pub is_complete: bool,
}

impl Provided {
    pub fn load(app: &App<'_>, services: &Services) -> Self {
        let mut folders = app.sources_of_packages_using("twig/twig");
        let has_twig = !folders.is_empty();
        let dependencies =
            || app.bundles().iter().filter(|bundle| !bundle.is_own() && !PLAIN_BUNDLES.contains(&bundle.name.as_str()));
        folders.extend(dependencies().filter_map(|bundle| bundle.folder.clone()));
        let has_bundles = dependencies().all(|bundle| has_twig && bundle.folder.is_some());
        let mut classes = services.all(app).into_iter().filter_map(|service| services.defined_class(app, service));
        let lacks_extension = classes.any(|class| class.ends_with("Extension") && app.class(&class).is_none());
        let mut provided =
            Self { declared: Vec::new(), with_globals: Vec::new(), is_complete: has_bundles && !lacks_extension };
        for file in folders.iter().flat_map(|folder| app.files.on_disk(folder)) {
            let may_be_extension = file.path.contains("Twig") || file.path.ends_with("Extension.php");
            if may_be_extension && file.language() == Some(Language::Php) {
                provided.read(app, &file);
            }
            let may_have_globals =
                may_be_extension || file.path.contains("/DependencyInjection/") || file.path.contains("/config/");
            if may_have_globals && (file.contains("Global") || file.contains("globals")) {
                provided.with_globals.push(file);
            }
        }
        provided
    }

    fn read(&mut self, app: &App<'_>, file: &File) {
        for (kind, class, attribute) in DECLARATIONS {
            let calls = CallRef::all_in(file)
                .filter(|call| call.kind() == syntax::php::CallKind::New && call.receiver().text() == Some(class));
            let mut declarations: Vec<_> = calls.map(|call| app.evaluate(call.arguments())).collect();
            for member in ClassRef::named_in(file).flat_map(ClassRef::methods_and_properties) {
                declarations.extend(app.attribute_arguments(member.attributes(), attribute));
            }
            for arguments in declarations {
                match arguments.argument(0, "name").text() {
                    Some(name) => self.declared.push((kind, name.to_owned())),
                    // Twig's own are the means by which others declare theirs.
                    None => {
                        self.is_complete &= ClassRef::named_in(file).any(|class| class.name().starts_with("Twig\\"))
                    }
                }
            }
        }
    }

    pub fn may_have_global(&self, name: &str) -> bool {
        self.with_globals
            .iter()
            .any(|file| file.contains(&format!("'{name}'")) || file.contains(&format!("\"{name}\"")))
    }

    pub fn has(&self, kind: CallableKind, name: &str) -> bool {
        self.declared.iter().any(|(declared_kind, declared)| *declared_kind == kind && matches_name(declared, name))
    }
}
