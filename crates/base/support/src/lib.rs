//! What every stage of the pipeline uses, and what knows nothing of images.

pub mod lock;
pub mod parallel;
pub mod process;
pub mod progress;
pub mod toml_file;
