//! Templates and their macros, and the places that load them.

mod attributes;
mod inheritance;
mod links;
mod listing;
mod misspellings;
mod rename;
mod templates;
mod types;
mod unused;

use inheritance::{Inheritance, MacroSource};
pub use rename::links_to_file;
use syntax::Language;
use templates::TemplateLookup;
pub use templates::Templates;
pub use types::Inference;

use crate::app::{App, Link, LinkKind, NameKind, Section};
use crate::conventions::fields::Reader;
use crate::conventions::shared::rename::Renamer;
use crate::conventions::shared::{Convention, Listing, Model, Rule, Survey, UnusedName, Verdict};

pub const TEMPLATE: NameKind = NameKind("template");
/// The owner is the name of the template that is imported.
const MACRO: NameKind = NameKind("macro");
/// The owner is the path of the template that calls its own macro.
const OWN_MACRO: NameKind = NameKind("own_macro");

pub const EMBEDS: LinkKind = LinkKind::new("embeds");
pub const FORM_THEME: LinkKind = LinkKind::new("form theme");
pub const IMPORTS: LinkKind = LinkKind::new("imports");
pub const INCLUDES: LinkKind = LinkKind::new("includes");
pub const READS: LinkKind = LinkKind::new("reads");
pub const RENDERS: LinkKind = LinkKind::new("renders");
pub const TWIG_ATTRIBUTE: LinkKind = LinkKind::new("twig attribute");

pub struct Twig;

impl Convention for Twig {
    fn link_code(&self, model: &Model<'_>) {
        links::link_templates(model);
        links::link_php(model);
    }

    fn link_section(&self, app: &App<'_>, section: &Section) {
        links::link_section(app, section);
    }

    fn link(&self, model: &Model<'_>) {
        model.app.note_computed_configuration(TEMPLATE, |bundle| matches!(bundle, "twig" | "twig_component"));
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(TEMPLATE, "missing template", judge_template),
            Rule::new(MACRO, "missing macro", judge_macro),
            Rule::new(OWN_MACRO, "missing macro", judge_macro),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing {
            has_uses_in_rows: true,
            ..Listing::new("templates", &[TEMPLATE], listing::templates).with_distinctive_names()
        }]
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_templates();
    }

    fn unused(&self, survey: &Survey<'_, '_>) -> Vec<UnusedName> {
        unused::templates(survey)
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: TEMPLATE, rename: rename::rename_template }]
    }
}

impl<'f> Model<'f> {
    pub fn inheritance(&self) -> Inheritance<'_, 'f> {
        Inheritance::new(&self.app, &self.templates)
    }
}

fn judge_template(model: &Model<'_>, link: &Link) -> Verdict {
    let name = link.target.name();
    match model.templates.lookup(&model.app, name) {
        TemplateLookup::Found => Verdict::Sound,
        TemplateLookup::Missing => {
            Verdict::of_undefined(model, TEMPLATE, name).doubtful_if(is_rendered_elsewhere(model, link))
        }
        TemplateLookup::Unknown => Verdict::Unknown,
    }
}

fn judge_macro(model: &Model<'_>, link: &Link) -> Verdict {
    let (template, name) = (&MacroSource::of(&link.target), link.target.name());
    let inheritance = model.inheritance();
    // A missing template is its import's fault.
    let has_template = inheritance.macro_source_file(template).is_some();
    if has_template && inheritance.file_with_macro(template, name).is_none() { Verdict::Broken } else { Verdict::Sound }
}

/// A template outside Twig's folders is rendered by an environment that has others.
pub fn is_rendered_elsewhere(model: &Model<'_>, link: &Link) -> bool {
    Language::of(&link.place.file) == Some(Language::Twig) && model.templates.name_of(&link.place.file).is_none()
}
