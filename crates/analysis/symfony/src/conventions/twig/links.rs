//! The places that name a template or a macro: in templates, in PHP and in the configuration.

use php::ClassRef;
use source::FileRange;
use syntax::value::{NULL, Node};
use syntax::{CallKind, Language, Span};

use super::{EMBEDS, FORM_THEME, IMPORTS, INCLUDES, MACRO, OWN_MACRO, READS, RENDERS, TEMPLATE};
use crate::app::{App, CONFIGURATION, Fit, LinkKind, Section, Strength};
use crate::conventions::shared::{Model, PhpCall, TwigCall};

const EXTENDS: LinkKind = LinkKind::new("extends");
const MACRO_CALL: LinkKind = LinkKind::new("macro call");
const MENTIONS: LinkKind = LinkKind::new("names");
const USES_BLOCKS: LinkKind = LinkKind::new("uses blocks");

pub const ENVIRONMENTS: [&str; 1] = ["Twig\\Environment"];
const LOADERS: [&str; 2] = ["Twig\\Loader\\FilesystemLoader", "Twig\\Loader\\LoaderInterface"];
/// Controllers have these, beside Twig's environment.
const RENDERING_METHODS: [&str; 6] = ["render", "renderView", "renderBlock", "renderBlockView", "renderForm", "stream"];
/// Where Turbo looks for an entity's template, unless `entity_template_prefixes` says otherwise.
const BROADCAST_PREFIX: (&str, &str) = ("App\\Entity\\", "broadcast/");

pub fn link_templates(model: &Model<'_>) {
    for site in model.twig_calls(CallKind::Tag) {
        let arguments = &site.call.arguments;
        let link = |kind, ignore_missing| link_loaded(&site, kind, arguments.at(0), ignore_missing);
        match site.name() {
            "extends" => link(EXTENDS, &NULL),
            "include" => link(INCLUDES, arguments.at(1)),
            "embed" => link(EMBEDS, arguments.at(1)),
            "use" => link(USES_BLOCKS, &NULL),
            "import" | "from" => link(IMPORTS, &NULL),
            "form_theme" => {
                for theme in arguments.list() {
                    link_loaded(&site, FORM_THEME, theme, &NULL);
                }
            }
            _ => {}
        }
    }
    for site in model.twig_functions(&["block", "include", "include_only", "source"]) {
        let ignore_missing = |position| site.argument(position, "ignore_missing");
        match site.name() {
            "block" => link_loaded(&site, USES_BLOCKS, site.argument(1, "template"), &NULL),
            "include" => link_loaded(&site, INCLUDES, site.argument(0, "template"), ignore_missing(3)),
            "include_only" => link_loaded(&site, INCLUDES, site.argument(0, "template"), ignore_missing(2)),
            _ => link_loaded(&site, READS, site.argument(0, "name"), ignore_missing(1)),
        }
    }
    for site in model.twig_calls(CallKind::Mention) {
        site.link_names(TEMPLATE, MENTIONS, site.call.arguments.at(0), Strength::Possible);
    }
    for site in model.twig_calls(CallKind::Macro) {
        link_macro(&site);
    }
}

fn link_loaded(site: &TwigCall<'_, '_>, kind: LinkKind, names: &Node, ignore_missing: &Node) {
    let names = names.list();
    // Of a list, Twig takes the first that exists.
    let may_be_missing = names.len() > 1 || !(ignore_missing.is_null() || ignore_missing.is_false());
    for name in names {
        site.link_names(TEMPLATE, kind, name, if may_be_missing { Strength::Optional } else { Strength::Required });
    }
}

fn link_macro(site: &TwigCall<'_, '_>) {
    let link = |target| site.link_to(target, MACRO_CALL, site.strength_of(site.name()));
    let imported = site.call.arguments.at(0);
    if imported.is_null() {
        link(OWN_MACRO.within(&site.file.path, site.name()));
    }
    // An import that is computed has been noted already.
    for template in site.app.evaluate(imported).choices().into_iter().filter_map(Node::text) {
        link(MACRO.within(template, site.name()));
    }
}

pub fn link_php(model: &Model<'_>) {
    let app = &model.app;
    for site in model.php_calls(&RENDERING_METHODS) {
        let fit = site.controller_fit().max(site.fit(&ENVIRONMENTS));
        let is_anothers =
            fit != Fit::Certain && matches!(site.name(), "render" | "renderView") && names_template(&site);
        if is_anothers || (fit == Fit::Certain && site.is_overridden()) {
            // Something else renders it, and may have folders of its own.
            site.link_first(TEMPLATE, RENDERS, &["view", "name"], Strength::Optional);
        } else {
            site.link_first_if(fit, TEMPLATE, RENDERS, &["view", "name"], Strength::Required);
        }
    }
    for site in model.php_calls(&["display", "load"]) {
        site.link_first_if(site.fit(&ENVIRONMENTS), TEMPLATE, RENDERS, &["view", "name"], Strength::Required);
    }
    for site in model.php_calls(&["htmlTemplate", "textTemplate"]) {
        site.link_first(TEMPLATE, RENDERS, &["template"], Strength::Required);
    }
    for file in app.files_in(Language::Php) {
        for (string, _) in file.php().strings().filter(|(_, text)| text.ends_with(".twig")) {
            app.link_names(TEMPLATE, MENTIONS, &file.path, file.node(string), Strength::Possible);
        }
    }
    for (class, arguments) in app.attributes_named("Template") {
        app.link_names(TEMPLATE, RENDERS, class.path(), arguments.argument(0, "template"), Strength::Required);
    }
    for (class, arguments) in app.attributes_named("Broadcast") {
        match arguments.get("template").or(arguments.at(0).get("template")) {
            template if template.is_null() => link_broadcast_template(app, class, arguments.span),
            template => app.link_names(TEMPLATE, RENDERS, class.path(), template, Strength::Required),
        }
    }
    note_loaders(model);
}

fn names_template(site: &PhpCall<'_, '_>) -> bool {
    site.app.evaluate(site.arguments().at(0)).text().is_some_and(|name| name.ends_with(".twig"))
}

fn link_broadcast_template(app: &App<'_>, class: ClassRef<'_>, span: Span) {
    let configured =
        app.settings("turbo", "broadcast").flat_map(|broadcast| broadcast.get("entity_template_prefixes").entries());
    let mut prefixes =
        configured.filter_map(|(namespace, folder)| Some((namespace, folder.text()?))).chain([BROADCAST_PREFIX]);
    let stem =
        prefixes.find_map(|(namespace, folder)| Some(format!("{folder}{}", class.name().strip_prefix(namespace)?)));
    let template = format!("{}.stream.html.twig", stem.as_deref().unwrap_or(class.name()).replace('\\', "/"));
    app.link(TEMPLATE.named(template), RENDERS, FileRange::at(class.path(), span), Strength::Required);
}

/// Without `vendor/`, no method's result has a type. Of those, only Twig's `getLoader` gives a loader.
fn may_be_on_loader(site: &PhpCall<'_, '_>) -> bool {
    let may_be_loader = |origin: &&Node| origin.method_name().is_none_or(|method| method == "getLoader");
    match site.fit(&LOADERS) {
        Fit::Uncertain => site.receiver().origins().iter().any(may_be_loader),
        fit => fit == Fit::Certain,
    }
}

/// Notes the code that can find templates where the configuration would not.
fn note_loaders(model: &Model<'_>) {
    let app = &model.app;
    app.note_subclasses("Twig\\Loader\\", TEMPLATE, "this loader can have templates of its own");
    for site in model.php_calls(&["addMethodCall", "addPath", "prependPath"]) {
        let given = site.arguments();
        let arguments = match site.name() {
            "addMethodCall" if matches!(given.at(0).text(), Some("addPath" | "prependPath")) => given.at(1),
            "addPath" | "prependPath" if may_be_on_loader(&site) => given,
            _ => continue,
        };
        let namespace = app.evaluate(arguments.argument(1, "namespace"));
        let named = namespace.text().filter(|namespace| *namespace != "__main__");
        let known_part = named.map(|namespace| format!("@{namespace}/")).unwrap_or_default();
        app.unresolved_family(TEMPLATE, site.place(), "a folder of templates is added by code", &known_part);
    }
}

pub fn link_section(app: &App<'_>, section: &Section) {
    for theme in section.content.get("twig").get("form_themes").list() {
        if let Some(name) = theme.spelled().filter(|name| !name.contains('%')) {
            let place = FileRange::at(&section.file, theme.span);
            app.link(TEMPLATE.named(name), CONFIGURATION, place, Strength::Required);
        }
    }
    // What a bundle's setting means is not known.
    for found in section.texts().filter(|found| found.text.ends_with(".twig")) {
        app.link(TEMPLATE.named(found.text), CONFIGURATION, found.place(), Strength::Possible);
    }
}
