//! The links that lead nowhere, in every environment in which they are.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use source::FileRange;

use crate::app::{Link, NameKind, Strength};
use crate::conventions;
use crate::conventions::shared::{DEFAULT_ENV, Found, Mistake, Model, Models, Rule, Verdict};

type Rules = FxHashMap<NameKind, Rule>;

/// What the rules say of an application's links.
struct Judgement {
    mistakes: Vec<Mistake>,
    /// The first place for each reason why a link cannot be judged.
    first_unknown: FxHashMap<String, FileRange>,
}

/// Does the slow parts of [`check`] for every application, on two threads.
pub fn prepare(kept: &mut Models<'_>) {
    kept.read_fields_during(|kept| {
        for root in kept.roots.clone() {
            judgement(kept.in_every_env(&root));
        }
    });
}

/// The broken links of one application, and the places that cannot be judged.
pub fn check(models: &[Model<'_>]) -> Found {
    let Judgement { mistakes, first_unknown } = judgement(models);
    let mut mistakes = mistakes.clone();
    if let Some(model) = models.iter().find(|model| model.app.is_application && model.app.env == DEFAULT_ENV) {
        mistakes.extend(conventions::all().flat_map(|convention| convention.mistakes(model)));
        let mut of_fields = Vec::from_iter(model.fields().mistakes.iter().cloned());
        of_fields.sort_by(|left, right| left.place.cmp(&right.place));
        mistakes.extend(of_fields);
    }
    let unresolved = first_unknown.iter().map(|(reason, place)| (place.clone(), reason.clone())).collect();
    Found { unresolved, ..Found::without_uses(mistakes) }
}

/// The first of the environments keeps it.
fn judgement<'m>(models: &'m [Model<'_>]) -> &'m Judgement {
    models[0].part(|| {
        let rules: Rules =
            conventions::all().flat_map(|convention| convention.rules()).map(|rule| (rule.kind, rule)).collect();
        let links_to_check: Vec<Vec<Link>> = models.iter().map(links_to_check).collect();
        let mut judgement = Judgement { mistakes: Vec::new(), first_unknown: FxHashMap::default() };
        for (Link { place, target, .. }, verdict) in unsound_links(models, &links_to_check, &rules) {
            let (rule, place) = (&rules[&target.kind()], place.clone());
            if verdict == Verdict::Unknown {
                judgement.first_unknown.entry((rule.unknown_reason)(target)).or_insert(place);
            } else {
                let possible = verdict == Verdict::Doubtful;
                judgement.mistakes.push(Mistake { kind: rule.fault, name: target.to_string(), possible, place });
            }
        }
        judgement
    })
}

/// Each has the mildest verdict of the environments in which it is.
fn unsound_links<'m>(models: &'m [Model<'_>], further: &'m [Vec<Link>], rules: &Rules) -> BTreeMap<&'m Link, Verdict> {
    let mut verdicts = FxHashMap::default();
    for (model, further) in models.iter().zip(further) {
        let links = model.links.iter().map(Rc::as_ref).chain(further);
        for link in links.filter(|link| is_judged(model, link, rules)) {
            let mildest = verdicts.entry(link).or_insert(Verdict::Broken);
            if *mildest != Verdict::Sound {
                let verdict = (rules[&link.target.kind()].judge)(model, link).min(*mildest);
                // A test can name anything to a mock, or bring a kernel of its own.
                *mildest = verdict.doubtful_if(verdict == Verdict::Broken && model.app.is_in_tests(&link.place.file));
            }
        }
    }
    verdicts.into_iter().filter(|(_, verdict)| *verdict != Verdict::Sound).collect()
}

fn links_to_check(model: &Model<'_>) -> Vec<Link> {
    let conventions = conventions::all().filter(|_| model.app.is_application);
    conventions.flat_map(|convention| convention.links_to_check(model)).collect()
}

fn is_judged(model: &Model<'_>, link: &Link, rules: &Rules) -> bool {
    let holds = |rule: &Rule| model.app.is_application || (rule.holds_outside)(model, link);
    link.strength == Strength::Required && rules.get(&link.target.kind()).is_some_and(holds)
}
