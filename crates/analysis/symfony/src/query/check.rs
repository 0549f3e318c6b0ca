//! The links that lead nowhere, in every environment in which they are.

use std::collections::{BTreeMap, HashMap};

use crate::app::{Link, NameKind, Strength};
use crate::conventions;
use crate::conventions::shared::{DEFAULT_ENV, Found, Mistake, Model, Rule, Verdict};

type Rules = HashMap<NameKind, Rule>;

/// The broken links of one application, and the places that cannot be judged.
pub fn check(models: &[Model<'_>]) -> Found {
    let rules: Rules =
        conventions::all().flat_map(|convention| convention.rules()).map(|rule| (rule.kind, rule)).collect();
    let links_to_check: Vec<Vec<Link>> = models.iter().map(links_to_check).collect();
    let mut verdicts = BTreeMap::new();
    for (model, further_links) in models.iter().zip(&links_to_check) {
        for link in model.links.iter().chain(further_links).filter(|link| is_judged(model, link, &rules)) {
            let mildest = verdicts.entry(link).or_insert(Verdict::Broken);
            if *mildest != Verdict::Sound {
                // A test can name anything to a mock, or bring a kernel of its own.
                let verdict = (rules[&link.target.kind()].judge)(model, link)
                    .doubtful_if(model.app.is_in_tests(&link.place.file));
                *mildest = verdict.min(*mildest);
            }
        }
    }

    let mut mistakes = Vec::new();
    let mut first_unknown = HashMap::new();
    for (Link { place, target, .. }, verdict) in verdicts {
        let rule = &rules[&target.kind()];
        match verdict {
            Verdict::Sound => {}
            Verdict::Unknown => {
                first_unknown.entry((rule.unknown_reason)(target)).or_insert(place);
            }
            Verdict::Doubtful | Verdict::Broken => {
                let possible = verdict == Verdict::Doubtful;
                mistakes.push(Mistake { kind: rule.fault, name: target.to_string(), possible, place: place.clone() });
            }
        }
    }
    if let Some(model) = models.iter().find(|model| model.app.is_application && model.app.env == DEFAULT_ENV) {
        mistakes.extend(conventions::all().flat_map(|convention| convention.mistakes(model)));
        let mut of_fields = Vec::from_iter(model.fields().mistakes.iter().cloned());
        of_fields.sort_by(|left, right| left.place.cmp(&right.place));
        mistakes.extend(of_fields);
    }
    let unresolved = first_unknown.into_iter().map(|(reason, place)| (place.clone(), reason)).collect();
    Found { unresolved, ..Found::without_uses(mistakes) }
}

fn links_to_check(model: &Model<'_>) -> Vec<Link> {
    let conventions = conventions::all().filter(|_| model.app.is_application);
    conventions.flat_map(|convention| convention.links_to_check(model)).collect()
}

fn is_judged(model: &Model<'_>, link: &Link, rules: &Rules) -> bool {
    let holds = |rule: &Rule| model.app.is_application || (rule.holds_outside)(model, link);
    link.strength == Strength::Required && rules.get(&link.target.kind()).is_some_and(holds)
}
