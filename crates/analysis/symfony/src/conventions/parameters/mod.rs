//! The container's parameters, and the variables of the environment.
pub mod links;

pub use links::{link_env_expression, link_placeholders, link_service_reference};
