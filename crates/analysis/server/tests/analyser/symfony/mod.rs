//! Symfony's conventions.

mod application;
mod assets;
mod bindings;
mod blocks;
mod blog;
mod field_renames;
mod fields;
mod growth;
mod hooks;
mod injection;
mod own_rules;
mod plans;
mod queries;
mod receivers;
mod renames;
mod routes;
mod security;
mod services;
mod session;
mod stimulus;
mod stimulus_renames;
mod templates;
mod translations;
