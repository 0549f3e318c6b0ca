//! Symfony's conventions, one to a folder.
mod assets;
mod blocks;
mod components;
mod doctrine;
mod entry_points;
pub mod fields;
mod forms;
mod parameters;
pub mod routes;
mod security;
pub mod services;
pub mod shared;
pub mod stimulus;
pub mod translations;
pub mod twig;
mod twig_callables;
mod validation;
