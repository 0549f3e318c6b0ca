//! The singulars that Symfony tries for a field's adder and remover.

#[derive(Clone, Copy)]
enum After {
    Anything,
    Consonant,
    Vowel,
    /// The ending is the whole word.
    Nothing,
}

#[rustfmt::skip]
const WITHOUT_PLURAL: [&str; 14] = [
    "data", "deer", "equipment", "feedback", "fish", "health", "history", "info", "information", "money", "moose", "series",
    "sheep", "species",
];

/// An ending, what must stand before it, and what can replace it. The first that fits counts.
#[rustfmt::skip]
const ENDINGS: &[(&str, After, &[&str])] = {
    use After::{Anything, Consonant, Nothing, Vowel};
    &[
        // Words of their own.
        ("bacteria", Anything, &["bacterium"]), ("children", Anything, &["child"]), ("codes", Consonant, &["code"]),
        ("corpora", Anything, &["corpus"]), ("criteria", Anything, &["criterion"]), ("curricula", Anything, &["curriculum"]),
        ("drives", Consonant, &["drive"]), ("feet", Anything, &["foot"]), ("geese", Anything, &["goose"]),
        ("genera", Anything, &["genus"]), ("insignia", Anything, &["insigne"]), ("insignias", Anything, &["insigne"]),
        ("issues", Anything, &["issue"]), ("knives", Anything, &["knife"]), ("lives", Consonant, &["life"]),
        ("media", Anything, &["medium"]), ("memoranda", Anything, &["memorandum"]), ("men", Anything, &["man"]),
        ("moves", Anything, &["move"]), ("movies", Anything, &["movie"]), ("names", Vowel, &["name"]),
        ("news", Anything, &["news"]), ("nodes", Anything, &["node"]), ("outages", Anything, &["outage"]),
        ("oxen", Nothing, &["ox"]), ("passersby", Anything, &["passerby"]), ("pectuses", Anything, &["pectus"]),
        ("people", Anything, &["person"]), ("phenomena", Anything, &["phenomenon"]), ("quora", Anything, &["quorum"]),
        ("selfies", Anything, &["selfie"]), ("series", Anything, &["series"]), ("services", Anything, &["service"]),
        ("status", Anything, &["status"]), ("statuses", Anything, &["status"]), ("strata", Anything, &["stratum"]),
        ("teeth", Anything, &["tooth"]), ("wives", Anything, &["wife"]), ("zombies", Anything, &["zombie"]),
        ("axes", Nothing, &["ax", "axe", "axis"]),
        // Endings, each before any shorter one that it has.
        ("ae", Anything, &["a"]), ("eaus", Consonant, &["eau"]), ("eaux", Consonant, &["eau"]), ("eese", Consonant, &["oose"]),
        ("i", Anything, &["us"]), ("ice", Consonant, &["ouse"]), ("ices", Consonant, &["ex", "ix", "ice"]),
        ("ies", Consonant, &["y"]), ("sses", Vowel, &["ss"]), ("ses", Anything, &["s", "se", "sis"]),
        ("tives", Anything, &["tive"]), ("ives", Anything, &["ive"]), ("ves", Anything, &["f", "ve", "ff"]),
        ("xes", Vowel, &["x"]), ("zzes", Vowel, &["z"]), ("ces", Anything, &["ce"]), ("dges", Anything, &["dge"]),
        ("ees", Anything, &["ee"]), ("les", Anything, &["le"]), ("es", Anything, &["", "e"]), ("s", Anything, &[""]),
    ]
};

/// Where Symfony tries several singulars, English has one of these endings, or else only drops the `s`.
#[rustfmt::skip]
const ENGLISH: [&str; 22] = [
    "alf", "alias", "analysis", "appendix", "atch", "axis", "bonus", "bus", "campus", "elf", "hero", "index", "itch", "leaf",
    "matrix", "nch", "oach", "rch", "sh", "thesis", "vertex", "virus",
];

/// In the order that Symfony tries them. A word that is no plural is its own singular.
pub fn singulars(plural: &str) -> Vec<String> {
    let lower = plural.to_ascii_lowercase();
    let fits = |(ending, after, _): &&(&str, After, &[&str])| {
        let Some(before) = lower.strip_suffix(ending) else { return false };
        let is_after_vowel = before.ends_with(['a', 'e', 'i', 'o', 'u']);
        match after {
            _ if before.is_empty() => true,
            After::Anything => true,
            After::Consonant => !is_after_vowel,
            After::Vowel => is_after_vowel,
            After::Nothing => false,
        }
    };
    let Some((ending, _, replacements)) = ENDINGS.iter().find(fits).filter(|_| !WITHOUT_PLURAL.contains(&&*lower))
    else {
        return vec![plural.to_owned()];
    };
    let (start, written) = plural.split_at(plural.len() - ending.len());
    let is_capital = written.starts_with(char::is_uppercase);
    let singular =
        |new: &&str| if is_capital { start.to_owned() + &super::upper_first(new) } else { format!("{start}{new}") };
    replacements.iter().map(singular).collect()
}

/// The same, with the one first that a person would write.
pub fn singulars_by_usage(plural: &str) -> Vec<String> {
    let mut all = singulars(plural);
    let is_english = |singular: &str| ENGLISH.iter().any(|ending| singular.to_ascii_lowercase().ends_with(ending));
    all.sort_by_key(|singular| (!is_english(singular), plural.strip_suffix('s') != Some(singular)));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line has a word, and then what Symfony's `EnglishInflector::singularize` gives for it.
    const FROM_SYMFONY: &str = include_str!("singulars.txt");

    #[test]
    fn the_singulars_are_those_of_symfony() {
        assert!(FROM_SYMFONY.lines().count() > 200);
        for line in FROM_SYMFONY.lines() {
            let words: Vec<&str> = line.split(' ').collect();
            assert_eq!(singulars(words[0]), words[1..]);
        }
    }

    #[test]
    fn the_usual_singular_comes_first() {
        let plurals = ["Invoices", "Indices", "Branches", "Caches", "Aliases", "Courses", "Shelves", "Curves", "Pages"];
        let usual = ["Invoice", "Index", "Branch", "Cache", "Alias", "Course", "Shelf", "Curve", "Page"];
        assert_eq!(plurals.map(|plural| singulars_by_usage(plural).remove(0)), usual);
    }
}
