//! The methods that the expression of a `MapEntity` attribute calls.

use source::FileRange;
use syntax::php::Parameter;

use crate::app::{App, EXPRESSION, MethodRef, Owner, Strength, Target, expressions};

/// `#[MapEntity(expr: 'repository.findOne(id)')] Post $post`
pub fn link_map_entity(app: &App<'_>, file: &str, parameter: &Parameter) {
    for arguments in app.attribute_arguments(&parameter.attributes, "MapEntity") {
        let Some(expression) = arguments.argument(2, "expr").spelled() else { continue };
        let place = FileRange::at(file, arguments.span);
        let entity = arguments.argument(0, "class").text().or(parameter.classes.first().map(String::as_str));
        let repository = entity.and_then(|entity| repository_of(app, entity));
        for (receiver, name) in expressions::members(expression) {
            match &repository {
                Some(class) if receiver == "repository" => {
                    let method = MethodRef::new(Owner::Class(class.into()), expression.part(name));
                    // Doctrine makes up finders such as `findOneBySlug`.
                    app.link(Target::Method(method), EXPRESSION, place.clone(), Strength::Optional);
                }
                _ => expressions::link_member(app, &place, name),
            }
        }
    }
}

fn repository_of(app: &App<'_>, entity: &str) -> Option<String> {
    let class = app.class(entity)?;
    let mapping = class.attributes().iter().find(|attribute| attribute.class == "Doctrine\\ORM\\Mapping\\Entity")?;
    app.evaluate(mapping.arguments.argument(0, "repositoryClass")).text().map(str::to_owned)
}
