//! Symfony's conventions, one to a folder. docs/contributing/conventions.md shows how to add one.

mod api_platform;
mod assets;
mod blocks;
mod components;
mod doctrine;
mod easy_admin;
mod entry_points;
pub mod fields;
mod forms;
mod foundry;
mod messenger;
mod parameters;
mod php_symbols;
pub mod routes;
mod security;
mod serializer;
mod services;
mod settings;
pub mod shared;
mod stimulus;
mod translations;
mod twig;
mod twig_callables;
mod validation;
mod workflows;

use shared::Convention;

const CONVENTIONS: &[&dyn Convention] = &[
    &php_symbols::PhpSymbols,
    &routes::Routing,
    &services::Container,
    &parameters::Parameters,
    &doctrine::Doctrine,
    &forms::FormTypes,
    &validation::Validation,
    &serializer::Serializer,
    &api_platform::ApiPlatform,
    &easy_admin::EasyAdmin,
    &foundry::Foundry,
    &twig::Twig,
    &blocks::TwigBlocks,
    &twig_callables::TwigCallables,
    &components::Components,
    &stimulus::StimulusControllers,
    &translations::Translator,
    &entry_points::EntryPoints,
    &security::Security,
    &assets::Assets,
    &messenger::Messenger,
    &workflows::Workflows,
    &settings::Settings,
];

pub fn all() -> impl Iterator<Item = &'static dyn Convention> {
    CONVENTIONS.iter().copied()
}

/// PHP's model of these files, with the types that the conventions provide.
pub fn php_model(files: &source::Files) -> php::Model<'_> {
    php::Model::with_providers(files, all().filter_map(Convention::type_provider).collect())
}
