//! Symfony's conventions.

mod api_platform;
mod application;
mod assets;
mod bindings;
mod blocks;
mod blog;
mod easy_admin;
mod field_renames;
mod fields;
mod foundry;
mod growth;
mod hooks;
mod plans;
mod queries;
mod receivers;
mod renames;
mod routes;
mod security;
mod serializer;
mod services;
mod session;
mod stimulus;
mod stimulus_renames;
mod templates;
mod translations;
mod unused;
