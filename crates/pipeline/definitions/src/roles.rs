//! Each lock of a component has a role, which is its folder under `inputs/`, so one Dockerfile can serve many locks.

use std::collections::BTreeMap;
use std::fmt;

use report::{Error, Result};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Component;

/// Roles are written `{ ROLE = "LOCK" }`, or as a list of locks whose names are their roles.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles(Vec<(String, String)>);

impl Roles {
    pub(crate) fn of(pairs: &[(&str, &str)]) -> Self {
        Self(pairs.iter().map(|(role, lock)| ((*role).to_owned(), (*lock).to_owned())).collect())
    }

    /// A list keeps its order, and a table is sorted by role. That order is part of a build key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(role, lock)| (role.as_str(), lock.as_str()))
    }
}

impl Component {
    /// Gives each role with its lock, those of `installs` first.
    pub fn locks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.installs.iter().chain(self.tools.iter())
    }

    /// Refuses two inputs that would be staged in one folder.
    pub(crate) fn check_roles(&self) -> Result<()> {
        let mut staged = BTreeMap::new();
        staged.extend(self.workspace_crate.as_deref().map(|name| (name, name)));
        for (role, lock) in self.locks() {
            if let Some(other) = staged.insert(role, lock).filter(|other| *other != lock) {
                let message = format!("the component `{}` has both `{other}` and `{lock}` as `{role}`", self.name);
                return Err(Error::usage(message).hint("give one of them another role"));
            }
        }
        Ok(())
    }
}

// This is written out, since an untagged enum would say only that no variant matched.
impl<'de> Deserialize<'de> for Roles {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListOrTable)
    }
}

struct ListOrTable;

impl<'de> Visitor<'de> for ListOrTable {
    type Value = Roles;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of locks, or a table of `ROLE = \"LOCK\"`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Roles, A::Error> {
        let locks = Vec::<String>::deserialize(SeqAccessDeserializer::new(list))?;
        Ok(Roles(locks.into_iter().map(|lock| (lock.clone(), lock)).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Roles, A::Error> {
        let roles = BTreeMap::<String, String>::deserialize(MapAccessDeserializer::new(table))?;
        if let Some(role) = roles.keys().find(|role| !is_plain_folder(role)) {
            let rule = "start with a letter or digit, and have only those, `.`, `-` and `_`";
            return Err(de::Error::custom(format!("the role `{role}` must {rule}")));
        }
        Ok(Roles(roles.into_iter().collect()))
    }
}

fn is_plain_folder(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || ".-_".contains(character))
}
