//! Which members of a class a name reaches. Twig, the property accessor and Doctrine each have their own rule.

use php::MemberRef;
use syntax::php::short_name;

use super::singulars::{singulars, singulars_by_usage};
use crate::app::App;

const GETTER_PREFIXES: [&str; 3] = ["get", "is", "has"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    /// `post.title`, or with brackets.
    Twig {
        is_call: bool,
    },
    /// A variable in a component's template.
    Exposed,
    /// A property path, as forms have it. It reads and writes.
    Path,
    /// The half of a property path that writes.
    Setter,
    /// A workflow's marking, which is read and written.
    Marking,
    /// The property itself, as Doctrine and the validator name it.
    Property,
    /// The `Title` of `findByTitle`.
    Finder,
    /// The validator's `getters`.
    Getter,
    Method,
}

impl Access {
    /// The members that it would reach if they existed, by rank. Of each group, the first that does is taken.
    pub fn candidates(self, name: &str) -> Vec<Vec<String>> {
        let property = format!("${name}");
        let getters = |stem: &str| GETTER_PREFIXES.map(|prefix| format!("{prefix}{}", upper_first(stem))).to_vec();
        match self {
            Self::Twig { is_call: true } => vec![[vec![name.to_owned()], getters(name)].concat()],
            Self::Twig { is_call: false } | Self::Exposed => {
                vec![[vec![property, name.to_owned()], getters(name)].concat()]
            }
            Self::Path => {
                let stem = camelize(name);
                let readers =
                    [getters(&stem), vec![format!("can{stem}"), lower_first(&stem), property.clone()]].concat();
                let [adders, removers] = element_methods(&singulars(&stem));
                vec![readers, vec![format!("set{stem}"), property], adders, removers]
            }
            Self::Marking => {
                ["get", "set"].map(|prefix| vec![format!("{prefix}{}", upper_first(name)), property.clone()]).into()
            }
            Self::Setter => Self::Path.candidates(name).split_off(1),
            Self::Property => vec![vec![property]],
            Self::Finder => vec![vec![format!("${}", lower_first(name))]],
            Self::Getter => vec![getters(name)],
            Self::Method => vec![vec![name.to_owned()]],
        }
    }

    /// As the class declares or inherits them.
    pub fn members(self, app: &App<'_>, class: &str, name: &str) -> Vec<String> {
        let usable = |candidate: &String| {
            app.member(class, candidate).filter(|member| {
                self.can_use(*member)
                    && (!matches!(self, Self::Path | Self::Setter) || !app.serves_plural(class, name, *member))
            })
        };
        let groups = self.candidates(name);
        let mut members: Vec<String> = groups
            .iter()
            .filter_map(|group| group.iter().find_map(usable))
            .map(|member| member.spelled().to_owned())
            .collect();
        members.dedup();
        // A private property is exposed through its getter.
        let is_private = |member: &String| app.member(class, member).is_some_and(|member| !member.is_public());
        if self == Self::Exposed && members.iter().any(is_private) {
            members.extend(Self::Getter.members(app, class, name));
        }
        if members.is_empty() && self == (Self::Twig { is_call: false }) && has_constant(app, class, name) {
            members.push(name.to_owned());
        }
        members
    }

    /// The class with those members or, if it has none, each of its descendants that has some.
    pub fn resolve(self, app: &App<'_>, class: &str, name: &str) -> Vec<(String, Vec<String>)> {
        let reached = |class: &str| {
            Some((class.to_owned(), self.members(app, class, name))).filter(|(_, members)| !members.is_empty())
        };
        match reached(class) {
            Some(found) => vec![found],
            None => app.descendants(class).into_iter().filter_map(reached).collect(),
        }
    }

    fn can_use(self, member: MemberRef<'_>) -> bool {
        let needs_arguments = member.needs_arguments();
        match self {
            Self::Property | Self::Finder | Self::Getter => true,
            Self::Twig { is_call: false } => member.is_public() && !needs_arguments,
            Self::Exposed => {
                let exposure =
                    member.attributes().iter().find(|attribute| short_name(&attribute.class) == "ExposeInTemplate");
                let is_exposed_by_name =
                    exposure.is_some_and(|attribute| attribute.arguments.argument(0, "name").is_null());
                is_exposed_by_name || (member.is_public() && member.spelled().starts_with('$'))
            }
            Self::Path | Self::Setter | Self::Marking => {
                member.is_public()
                    && (!needs_arguments
                        || ["set", "add", "remove"].iter().any(|start| member.spelled().starts_with(start)))
            }
            Self::Twig { is_call: true } | Self::Method => member.is_public(),
        }
    }

    /// The names by which it could reach this member, the most usual first.
    pub fn spellings(self, member: &str) -> Vec<String> {
        if let Some(property) = member.strip_prefix('$') {
            return vec![if self == Self::Finder { upper_first(property) } else { property.to_owned() }];
        }
        let prefixes = GETTER_PREFIXES.iter().chain(if matches!(self, Self::Path | Self::Setter | Self::Marking) {
            &["set", "can"][..]
        } else {
            &[]
        });
        let stems = prefixes
            .filter_map(|prefix| member.strip_prefix(prefix))
            .filter(|stem| stem.starts_with(char::is_uppercase));
        stems.map(lower_first).chain([member.to_owned()]).collect()
    }
}

/// An enum's cases also have `name` and `value`.
fn has_constant(app: &App<'_>, class: &str, name: &str) -> bool {
    let lineage = app.lineage(class);
    let is_case = |constant: MemberRef<'_>| constant.get().form == syntax::php::MemberForm::EnumCase;
    let mut constants = lineage.classes.iter().flat_map(|class| class.constants());
    lineage.constant(name).is_some() || (matches!(name, "name" | "value") && constants.any(is_case))
}

/// The methods that belong to a field by their names. The lists of two fields correspond item by item.
///
/// An item has each name that Symfony tries, with the most usual first.
pub fn accessors_of(field: &str) -> Vec<Vec<String>> {
    let stem = camelize(field);
    let of_field = ["get", "is", "has", "can", "set", "with"].map(|prefix| vec![format!("{prefix}{stem}")]);
    of_field.into_iter().chain(element_methods(&singulars_by_usage(&stem))).chain([vec![lower_first(&stem)]]).collect()
}

/// The adders, and the removers.
fn element_methods(singulars: &[String]) -> [Vec<String>; 2] {
    ["add", "remove"].map(|prefix| singulars.iter().map(|singular| format!("{prefix}{singular}")).collect())
}

impl App<'_> {
    /// Whether a method is the adder or remover of `$phones`, which `$phone` beside it only seems to have.
    pub fn serves_plural(&self, class: &str, field: &str, method: MemberRef<'_>) -> bool {
        let stem = camelize(field);
        let singular = method.name().strip_prefix("add").or(method.name().strip_prefix("remove"));
        let is_its_plural = |other: MemberRef<'_>| {
            let other =
                camelize(other.name().strip_prefix("get").filter(|_| !other.is_property()).unwrap_or(other.name()));
            other != stem && singulars(&other).contains(&stem)
        };
        singular == Some(&stem) && self.lineage(class).members().any(is_its_plural)
    }
}

/// `dryRun` is `dry_run` or `dry-run`.
pub fn separated(name: &str, separator: char) -> String {
    let mut words = String::new();
    let mut is_in_word = false;
    for letter in name.chars() {
        words.extend((is_in_word && letter.is_uppercase()).then_some(separator));
        words.push(if letter == '_' { separator } else { letter.to_ascii_lowercase() });
        is_in_word = letter.is_lowercase() || letter.is_ascii_digit();
    }
    words
}

fn camelize(name: &str) -> String {
    name.split('_').map(upper_first).collect()
}

pub fn upper_first(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn lower_first(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
