//! The uses of a member in Twig, queries, mappings, forms and constraints. A property has those of its accessors too.

use source::FileRange;
use syntax::Class;

use super::likelihood::Likelihood;
use crate::app::LinkKind;
use crate::conventions::shared::types::Hierarchy;
use crate::conventions::shared::{DEFAULT_ENV, LinkRow, Model};

pub const ACCESSOR: LinkKind = LinkKind::new("accessor");

const UNLIKELY: &str = "this name is read from a value whose type is not known, and that seems to be of another class";

/// The uses, and the places that are unlikely to be one, each with that reason.
pub fn uses_of_member(
    model: &Model<'_>,
    declaration: &Class,
    member: Option<&str>,
) -> (Vec<LinkRow>, Vec<(FileRange, String)>) {
    let class = declaration.name.as_str();
    // Another application can have a class of the same name.
    let is_in_sight =
        model.app.env == DEFAULT_ENV && model.app.class(class).is_some_and(|found| found.file == declaration.file);
    let Some(member) = member.and_then(|name| declaration.member(name)).filter(|_| is_in_sight) else {
        return Default::default();
    };
    let classes = Hierarchy::new(&model.app);
    let (mut rows, mut unlikely) = (Vec::new(), Vec::new());
    let mut members = vec![member.name.clone()];
    for accessor in member.name.strip_prefix('$').into_iter().flat_map(|field| classes.accessors(class, field)) {
        let name = format!("{}::{}", accessor.class.name, accessor.name);
        rows.push(LinkRow::certain(ACCESSOR, &name, &FileRange::at(&accessor.class.file, accessor.span)));
        members.push(accessor.name.clone());
    }
    let is_one_of_them =
        |reached: &[String]| reached.iter().any(|name| members.iter().any(|member| member.eq_ignore_ascii_case(name)));
    let likelihood = Likelihood::new(model, &classes, class, &members);
    for found in model.fields().uses.iter().filter(|found| found.may_name(&members)) {
        let row =
            |possible| LinkRow { kind: found.label, name: found.name.clone(), possible, place: found.place.clone() };
        if found.receivers.iter().any(|(receiver, reached)| is_one_of_them(reached) && likelihood.is_related(receiver))
        {
            rows.push(row(false));
        } else if !found.is_open || !is_one_of_them(&found.access.members(&classes, class, &found.name)) {
            continue;
        } else if likelihood.fits(found) {
            rows.push(row(true));
        } else {
            unlikely.push((found.place.clone(), UNLIKELY.to_owned()));
        }
    }
    (rows, unlikely)
}
