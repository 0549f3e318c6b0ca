//! What one JavaScript or TypeScript text says, on oxc's parser and scopes. Offsets count the text's bytes.

mod declaration;
mod nesting;
mod occurrences;
mod parse;
mod renamed;
mod replacement;
pub mod stimulus;
#[cfg(test)]
mod tests;

pub use declaration::{Declaration, Holder, declaration};
pub use occurrences::{Occurrence, OccurrenceKind, Shorthand, occurrences, whole_reads};
pub use oxc_span::Span;
pub use oxc_syntax::identifier::is_identifier_name;
pub use parse::{SyntaxError, first_error};
pub use renamed::{Conflict, Renamed, renamed};
pub use replacement::{Edit, Refusal, replacement};
