//! The one part of a record that changes. It only moves onwards: accepted, deprecated, withdrawn.

use std::fmt;

use names::Reference;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Lifecycle {
    Accepted,
    /// Never chosen, and still usable by whoever pinned it.
    Deprecated(Notice),
    /// Refused everywhere, for good.
    Withdrawn(Notice),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub reason: String,
    #[serde(default)]
    pub replacement: Option<Reference>,
}

impl Lifecycle {
    pub fn state(&self) -> &'static str {
        ["accepted", "deprecated", "withdrawn"][self.stage()]
    }

    pub fn stage(&self) -> usize {
        match self {
            Self::Accepted => 0,
            Self::Deprecated(_) => 1,
            Self::Withdrawn(_) => 2,
        }
    }

    pub fn is_withdrawn(&self) -> bool {
        matches!(self, Self::Withdrawn(_))
    }
}

impl fmt::Display for Lifecycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.state())?;
        let (Self::Deprecated(notice) | Self::Withdrawn(notice)) = self else { return Ok(()) };
        // A catalog can come from anywhere, and a terminal would obey an escape code.
        write!(f, ": {}", notice.reason.replace(char::is_control, " "))?;
        notice.replacement.as_ref().map_or(Ok(()), |replacement| write!(f, "; its replacement is `{replacement}`"))
    }
}
