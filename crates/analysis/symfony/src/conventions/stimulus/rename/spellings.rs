//! The names that have a controller's identifier in them, and that are no links.

use std::collections::BTreeSet;

use regex_lite::Regex;
use source::{Edit, FileRange, Files, Refusable};

use super::{Before, is_in_list, is_whole_identifier};
use crate::conventions::shared::rename::{Occurrence, Texts};
use crate::conventions::stimulus::Origin;
use crate::conventions::stimulus::names::camel_case;

/// What follows `data-IDENTIFIER-NAME`.
const NAMED_ENDINGS: [&str; 4] = ["-value", "-class", "-outlet", "-param"];
/// What follows an outlet's name in the properties and callbacks that it brings.
const OUTLET_ENDINGS: [&str; 6] =
    ["Outlet", "Outlets", "OutletElement", "OutletElements", "OutletConnected", "OutletDisconnected"];

pub struct Spellings<'a> {
    pub texts: &'a Texts<'a>,
    pub before: &'a Before,
    pub old: &'a str,
    pub new: &'a str,
}

impl Spellings<'_> {
    /// The first argument of each `register`.
    pub fn registrations(&self, files: &Files) -> Refusable<Vec<Edit>> {
        let occurrences = self.texts.occurrences(self.old);
        let mut edits = Vec::new();
        for origin in &self.before.origins {
            let Origin::Registration(place) = origin else { continue };
            let is_argument = |found: &&Occurrence<'_>| {
                let call = found.before.trim_end_matches(['\'', '"']).trim_end();
                found.range() == *place && found.is_quoted() && call.ends_with("register(")
            };
            let found = occurrences.iter().find(is_argument);
            let refusal = || {
                format!("`{}` is not spelled out at `{}`; write it there as it is first", self.old, files.cite(place))
            };
            edits.push(found.ok_or_else(refusal)?.replaced_by(self.new));
        }
        Ok(edits)
    }

    /// In `data-old-target`, `data-old-url-value` and their kin, and in another controller's `data-host-old-outlet`.
    pub fn attributes(&self) -> Vec<Edit> {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        let mut edits = Vec::new();
        for found in self.texts.occurrences(self.old) {
            let start = &found.before[found.before.trim_end_matches(is_in_name).len()..];
            let rest = &found.after[..found.after.len() - found.after.trim_start_matches(is_in_name).len()];
            let host = start.strip_prefix("data-").and_then(|host| host.strip_suffix('-'));
            let is_outlet = rest == "-outlet" && host.is_some_and(|host| self.is_controller(host));
            if is_outlet || (start == "data-" && self.is_own_attribute(rest, found.after)) {
                edits.push(found.replaced_by(self.new));
            }
        }
        edits
    }

    /// Wherever a string has `old#method` with one of its methods, or `data-controller="old"` as markup or a selector.
    pub fn in_strings(&self) -> Vec<Edit> {
        let is_action = |found: &Occurrence<'_>| {
            let mut words = found.after.strip_prefix('#').into_iter().flat_map(|rest| rest.split(is_not_in_word));
            words.next().is_some_and(|method| self.before.methods.contains(method))
        };
        let is_value = |found: &Occurrence<'_>| {
            let before_words = found.before.trim_end_matches(|letter| !is_not_in_word(letter) || " -".contains(letter));
            let Some(attribute) = before_words.strip_suffix(['\'', '"']) else { return false };
            let attribute = attribute.trim_end_matches('\\');
            is_in_list(found) && ["data-controller=", "data-controller~="].iter().any(|name| attribute.ends_with(name))
        };
        let whole = self.texts.occurrences(self.old).into_iter().filter(is_whole_identifier);
        whole.filter(|found| is_action(found) || is_value(found)).map(|found| found.replaced_by(self.new)).collect()
    }

    fn is_controller(&self, identifier: &str) -> bool {
        identifier == self.old || self.before.other_identifiers.contains(identifier)
    }

    /// `rest` is what follows the identifier in the attribute's name, and `after` all that follows it.
    fn is_own_attribute(&self, rest: &str, after: &str) -> bool {
        // `data-user-card-id-value` is that of `user-card`, if there is one.
        let attribute = format!("{}{rest}", self.old);
        let belongs_to = |other: &String| {
            let its_rest = attribute.strip_prefix(other.as_str()).filter(|_| other.len() > self.old.len());
            its_rest.is_some_and(is_attribute_ending)
        };
        let has_computed_name = rest == "-" && after[rest.len()..].starts_with("{{");
        (is_attribute_ending(rest) || has_computed_name) && !self.before.other_identifiers.iter().any(belongs_to)
    }

    /// The entries of `static outlets` and the properties that they bring. Then what only looks like such a property.
    pub fn properties(&self) -> (Vec<Edit>, Vec<Edit>) {
        let is_in_host = |found: &Occurrence<'_>| self.before.host_files.contains(found.file);
        let is_entry = |found: &&Occurrence<'_>| {
            let list = found.before.rsplit_once("outlets").map(|(_, list)| list);
            is_in_host(found) && found.is_quoted() && list.is_some_and(|list| list.rfind('[') > list.rfind(']'))
        };
        let entries = self.texts.occurrences(self.old);
        let mut certain: Vec<Edit> = entries.iter().filter(is_entry).map(|found| found.replaced_by(self.new)).collect();
        let mut possible = Vec::new();
        let (old, new) = (camel_case(self.old), camel_case(self.new));
        let mut pairs = Vec::from(OUTLET_ENDINGS.map(|ending| (format!("{old}{ending}"), format!("{new}{ending}"))));
        let presence = |identifier: &str| camel_case(&format!("has-{identifier}-outlet"));
        pairs.push((presence(self.old), presence(self.new)));
        for (old, new) in pairs {
            for found in self.texts.occurrences(&old) {
                if is_in_host(&found) { &mut certain } else { &mut possible }.push(found.replaced_by(&new));
            }
        }
        possible.extend(self.dataset_keys(&old, &new));
        (certain, possible)
    }

    /// `element.dataset.oldUrlValue`
    fn dataset_keys(&self, old: &str, new: &str) -> Vec<Edit> {
        let pattern = format!(r"dataset\.({})\w*(Target|Value|Class|Outlet|Param)\b", regex_lite::escape(old));
        let Ok(key) = Regex::new(&pattern) else { return Vec::new() };
        let mut edits = Vec::new();
        for (file, text) in self.texts.iter().filter(|(_, text)| text.contains("dataset.")) {
            for name in key.captures_iter(text).filter_map(|found| found.get(1)) {
                edits.push(Edit { range: FileRange::new(file, name.range()), text: new.to_owned() });
            }
        }
        edits
    }

    /// Each `old:event` that the controller dispatches under its identifier. Then the others.
    pub fn events(&self) -> (Vec<Edit>, Vec<Edit>) {
        let dispatched = self.dispatched_events();
        let (mut certain, mut possible) = (Vec::new(), Vec::new());
        for found in self.texts.occurrences(self.old).into_iter().filter(is_whole_identifier) {
            let Some(after) = found.after.strip_prefix(':') else { continue };
            let length = after.find(|letter: char| !letter.is_alphanumeric() && !"-_:".contains(letter));
            let (event, rest) = after.split_at(length.unwrap_or(after.len()));
            let is_listened_to = rest.starts_with('@') || (event.ends_with('-') && rest.starts_with('>'));
            let is_string = found.before.ends_with(['\'', '"', '`']) && rest.starts_with(['\'', '"', '`', '$']);
            if is_listened_to || is_string {
                let is_dispatched = dispatched.contains(event.trim_end_matches('-'));
                if is_dispatched { &mut certain } else { &mut possible }.push(found.replaced_by(self.new));
            }
        }
        (certain, possible)
    }

    /// The names that `this.dispatch` is given with no `prefix`.
    fn dispatched_events(&self) -> BTreeSet<&str> {
        let mut events = BTreeSet::new();
        for text in self.before.own_files.iter().filter_map(|file| self.texts.get(file)) {
            for call in text.split("this.dispatch(").skip(1) {
                let mut depth = 1;
                let end = call.find(|letter| {
                    depth += i32::from(letter == '(') - i32::from(letter == ')');
                    depth == 0
                });
                let arguments = call[..end.unwrap_or(call.len())].trim_start();
                let name = arguments.strip_prefix(['\'', '"']).and_then(|rest| rest.split(['\'', '"']).next());
                events.extend(name.filter(|_| !arguments.contains("prefix")));
            }
        }
        events
    }
}

fn is_not_in_word(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

fn is_attribute_ending(rest: &str) -> bool {
    let is_named = |ending: &&str| rest.strip_suffix(ending).is_some_and(|name| name.len() > 1);
    rest == "-target" || (rest.starts_with('-') && !rest.starts_with("--") && NAMED_ENDINGS.iter().any(is_named))
}
