//! Answers questions about Symfony's conventions from source alone. It never runs the project's code, and writes no file.
//!
//! `app` knows an application's files, classes and configuration. Each folder of `conventions` reads one convention from
//! that, and `query` asks them all.

mod app;
mod conventions;
mod query;
#[cfg(test)]
mod testing;

pub use app::{LinkKind, is_in_tests, is_used};
pub use conventions::fields::{ACCESSOR, FieldMember};
pub use conventions::php_model;
pub use conventions::shared::{LinkRow, Models, Report, rename};
pub use query::{Declared, Query, answer, is_service, links, stimulus_methods, unnamed_routes, unused};

/// These make a name from their object's class. A convention here follows that name, or it is only a cache's.
pub const CLASS_NAME_READERS: [&str; 2] =
    [r"Symfony\Component\Form\AbstractType::getBlockPrefix", r"Symfony\Component\HttpKernel\Kernel::getContainerClass"];
