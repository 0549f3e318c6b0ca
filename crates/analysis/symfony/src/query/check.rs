//! The links that lead nowhere, in every environment in which they are.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::app::{Link, NameKind, Strength};
use crate::conventions;
use crate::conventions::shared::{DEFAULT_ENV, Found, Mistake, Model, Rule, Verdict};

type Rules = FxHashMap<NameKind, Rule>;

/// The broken links of one application, and the places that cannot be judged.
pub fn check(models: &[Model<'_>]) -> Found {
    let rules: Rules =
        conventions::all().flat_map(|convention| convention.rules()).map(|rule| (rule.kind, rule)).collect();
    let links_to_check: Vec<Vec<Link>> = models.iter().map(links_to_check).collect();
    let mut judged = Vec::new();
    for (model, further_links) in models.iter().zip(&links_to_check) {
        let links = model.links.iter().map(Rc::as_ref).chain(further_links);
        judged.extend(links.filter(|link| is_judged(model, link, &rules)).map(|link| (link, model)));
    }
    judged.sort_by_key(|(link, _)| *link);

    let mut mistakes = Vec::new();
    let mut first_unknown = FxHashMap::default();
    for in_each_env in judged.chunk_by(|(one, _), (other, _)| one == other) {
        let (Link { place, target, .. }, _) = in_each_env[0];
        let rule = &rules[&target.kind()];
        let verdict = mildest_verdict(rule, in_each_env);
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

fn mildest_verdict(rule: &Rule, in_each_env: &[(&Link, &Model<'_>)]) -> Verdict {
    let mut mildest = Verdict::Broken;
    for (link, model) in in_each_env {
        mildest = mildest.min((rule.judge)(model, link));
        if mildest == Verdict::Sound {
            break;
        }
        // A test can name anything to a mock, or bring a kernel of its own.
        mildest = mildest.doubtful_if(model.app.is_in_tests(&link.place.file));
    }
    mildest
}

fn links_to_check(model: &Model<'_>) -> Vec<Link> {
    let conventions = conventions::all().filter(|_| model.app.is_application);
    conventions.flat_map(|convention| convention.links_to_check(model)).collect()
}

fn is_judged(model: &Model<'_>, link: &Link, rules: &Rules) -> bool {
    let holds = |rule: &Rule| model.app.is_application || (rule.holds_outside)(model, link);
    link.strength == Strength::Required && rules.get(&link.target.kind()).is_some_and(holds)
}
