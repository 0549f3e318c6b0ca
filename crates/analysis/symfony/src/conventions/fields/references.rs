//! The uses of a member in Twig, queries, mappings, forms and constraints. A property has those of its accessors too.

use std::cell::LazyCell;

use php::ClassRef;
use source::FileRange;

use super::likelihood::Likelihood;
use crate::app::LinkKind;
use crate::conventions::shared::{DEFAULT_ENV, LinkRow, Model};

pub const ACCESSOR: LinkKind = LinkKind::new("accessor");

const UNLIKELY: &str = "this name is read from a value whose type is not known, and that seems to be of another class";

/// The uses, and the places that are unlikely to be one, each with that reason.
pub fn uses_of_member(
    model: &Model<'_>,
    declaration: ClassRef<'_>,
    member: Option<&str>,
) -> (Vec<LinkRow>, Vec<(FileRange, String)>) {
    let class = declaration.name();
    // Another application can have a class of the same name.
    let is_in_sight =
        model.app.env == DEFAULT_ENV && model.app.class(class).is_some_and(|found| found.path() == declaration.path());
    let Some(member) = member.and_then(|name| declaration.member(name)).filter(|_| is_in_sight) else {
        return Default::default();
    };
    let app = &model.app;
    let (mut rows, mut unlikely) = (Vec::new(), Vec::new());
    let mut members = vec![member.spelled().to_owned()];
    for accessor in member.spelled().strip_prefix('$').into_iter().flat_map(|field| app.accessors(class, field)) {
        let name = format!("{}::{}", accessor.class.name(), accessor.spelled());
        rows.push(LinkRow::certain(ACCESSOR, &name, &FileRange::at(accessor.class.path(), accessor.place().span())));
        members.push(accessor.spelled().to_owned());
    }
    let is_one_of_them =
        |reached: &[String]| reached.iter().any(|name| members.iter().any(|member| member.eq_ignore_ascii_case(name)));
    let likelihood = LazyCell::new(|| Likelihood::new(model, app, class, &members));
    for found in model.fields().uses_naming(&members) {
        let row =
            |possible| LinkRow { kind: found.label, name: found.name.clone(), possible, place: found.place.clone() };
        if found.receivers.iter().any(|(receiver, reached)| is_one_of_them(reached) && likelihood.is_related(receiver))
        {
            rows.push(row(false));
        } else if !found.is_open || !is_one_of_them(&found.access.members(app, class, &found.name)) {
            continue;
        } else if likelihood.fits(found) {
            rows.push(row(true));
        } else {
            unlikely.push((found.place.clone(), UNLIKELY.to_owned()));
        }
    }
    (rows, unlikely)
}
