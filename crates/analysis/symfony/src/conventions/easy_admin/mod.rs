//! EasyAdmin's CRUD controllers: the fields of their entities, their actions, and their routes.

mod routes;

use php::{CallRef, ClassRef, Type};
use source::{Change, FileRange, Refusable};
use syntax::value::{Derivation, Node};

use crate::app::{App, LinkKind, MethodRef, Owner, Strength, Target};
use crate::conventions::fields::{Reader, Role};
use crate::conventions::forms::snake_case;
use crate::conventions::routes::Route;
use crate::conventions::shared::rename::{RenamedClass, RenamedMember};
use crate::conventions::shared::types::{Access, upper_first};
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

const NAMESPACE: &str = "EasyCorp\\Bundle\\EasyAdminBundle\\";
const ACTION: LinkKind = LinkKind::new("admin action");
const FIELD: Role = Role { label: LinkKind::new("admin field"), access: Access::Path, mistake: None };
/// Filters, searches and orders go into a query.
const QUERIED: Role = Role { access: Access::Property, ..FIELD };

pub struct EasyAdmin;

impl Convention for EasyAdmin {
    fn link_code(&self, model: &Model<'_>) {
        let app = &model.app;
        for call in app.method_calls(&["linkToCrudAction", "setAction"]) {
            let action = app.evaluate(call.arguments().at(0));
            let (Some(method), Some(controller)) = (action.spelled(), controller_of_action(app, call)) else {
                continue;
            };
            let target = Target::Method(MethodRef::new(Owner::Class(controller.into()), method));
            app.link(target, ACTION, FileRange::at(call.path(), action.span), Strength::Optional);
        }
    }

    fn load_routes(&self, app: &App<'_>, loader: &str, import: &FileRange) -> Option<Vec<Route>> {
        (loader == "easyadmin.routes").then(|| routes::load(app, import))
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        let methods = ["new", "setDefaultSort", "setSearchFields", "setTargetFieldName"];
        for call in reader.app.method_calls(&methods) {
            read_call(reader, call);
        }
        for controller in reader.app.own_classes().filter(|class| class.member("configureFilters").is_some()) {
            let Some(method) = controller.member("configureFilters").filter(|_| is_crud(reader.app, controller)) else {
                continue;
            };
            for call in controller.calls(&["add"]).filter(|call| method.get().declaration.has(call.span())) {
                reader.add_path(call.path(), call.arguments().at(0), &entities(reader, controller.name()), QUERIED);
            }
        }
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
            if let Some(controller) = class.in_application(&model.app).filter(|found| is_crud(&model.app, *found)) {
                routes::keep_of_controller(model, controller, &class.new, &mut change);
            }
        }
        Ok(change)
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        let mut change = Change::default();
        for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV) {
            for member in members {
                for controller in member.declaring_classes(app).into_iter().filter(|class| is_crud(app, *class)) {
                    routes::keep_of_action(app, controller, &member.old, &mut change);
                    change.settled.extend(action_names(controller));
                }
            }
        }
        Ok(change)
    }
}

fn extends(app: &App<'_>, class: &str, endings: &[&str]) -> bool {
    app.lineage(class).names().filter_map(|name| name.strip_prefix(NAMESPACE)).any(|name| endings.contains(&name))
}

fn is_crud(app: &App<'_>, class: ClassRef<'_>) -> bool {
    let supertypes = ["Controller\\AbstractCrudController", "Contracts\\Controller\\CrudControllerInterface"];
    extends(app, class.name(), &supertypes)
}

/// A base class or a trait configures the entities of all the controllers that build on it.
fn entities<'f>(reader: &Reader<'_, 'f>, owner: &str) -> Type<'f> {
    let app = reader.app;
    let controllers = app.descendants(owner).into_iter().chain([owner]);
    let named = controllers.filter_map(|class| app.member(class, "getEntityFqcn")).flat_map(|method| method.returns());
    let entities: Type<'f> = named.map(|name| reader.types.object_in(name)).collect();
    if entities.exists() { entities } else { Type::unknown() }
}

fn read_call<'f>(reader: &mut Reader<'_, 'f>, call: CallRef<'f>) {
    let (app, file, first) = (reader.app, call.path(), call.arguments().at(0));
    if call.name() != "new" {
        if call.owner().is_some_and(|owner| is_crud(app, owner)) {
            let entities = entities(reader, call.owner_name());
            for origin in first.origins().into_iter().map(|origin| app.evaluate(origin)) {
                let paths = origin.items().iter().map(|item| item.key.as_ref().unwrap_or(&item.node));
                paths.chain([&origin]).for_each(|path| reader.add_path(file, path, &entities, QUERIED));
            }
        }
        return;
    }
    let Some(class) = call.receiver().text() else { return };
    let is_in = |folder: &str| class.strip_prefix(NAMESPACE).is_some_and(|name| name.starts_with(folder));
    let role = if is_in("Field\\") || extends(app, class, &["Contracts\\Field\\FieldInterface"]) {
        FIELD
    } else if is_in("Filter\\") || extends(app, class, &["Contracts\\Filter\\FilterInterface"]) {
        QUERIED
    } else {
        return;
    };
    let path = call.arguments().argument(0, "propertyName");
    for origin in path.origins() {
        reader.add_path(file, origin, &entities(reader, call.owner_name()), role);
    }
    if let Some(name) = path.text().filter(|_| call.arguments().argument(1, "label").is_null()) {
        let words: Vec<String> = snake_case(name).split('_').map(upper_first).collect();
        reader.fields.derived_labels.insert(FileRange::at(file, path.span), words.join(" "));
    }
}

/// A URL or a menu item says whose action it means. A button means that of the controller which configures it.
fn controller_of_action(app: &App<'_>, call: CallRef<'_>) -> Option<String> {
    if call.name() == "linkToCrudAction" {
        return call.owner().filter(|owner| is_crud(app, *owner)).map(|owner| owner.name().to_owned());
    }
    let mut earlier: &Node = call.receiver();
    while let Some(Derivation::Method { receiver, name, arguments }) = earlier.derivation() {
        if matches!(name.text(), Some("linkTo" | "setController")) {
            let controller = app.class(app.evaluate(arguments.at(0)).text()?)?;
            return is_crud(app, controller).then(|| controller.name().to_owned());
        }
        earlier = receiver;
    }
    None
}

/// An action has a name of its own, which is often that of its method too.
fn action_names(controller: ClassRef<'_>) -> Vec<FileRange> {
    let action = format!("{NAMESPACE}Config\\Action");
    let names_action = |call: &CallRef<'_>| call.name() != "new" || call.receiver().text() == Some(&action);
    let calls = controller.calls(&["new", "setPermission"]).filter(names_action);
    calls.filter_map(|call| FileRange::of_text(call.arguments().argument(0, "name").spelled()?)).collect()
}
