//! The members of a component that templates name: its props, and a live one's models and actions.

use syntax::php::short_name;
use syntax::value::Node;
use syntax::{Call, CallKind, Language, Recipient};

use crate::app::LinkKind;
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::types::Access;

const PROP: Role = Role { label: LinkKind::new("component prop"), access: Access::Path, mistake: None };
const MODEL: Role =
    Role { label: LinkKind::new("live model"), access: Access::Path, mistake: Some("unknown live model") };
const ACTION: Role =
    Role { label: LinkKind::new("live action"), access: Access::Method, mistake: Some("unknown live action") };

impl<'r> Reader<'r, '_> {
    pub fn read_components(&mut self) {
        for file in self.app.files_in(Language::Twig) {
            let facts = file.facts();
            for handover in &facts.flow.handovers {
                if let Recipient::Component(name) = &handover.to {
                    self.read_props(&file.path, name, &handover.variables);
                }
            }
            for call in &facts.calls {
                self.read_live(&file.path, call);
            }
        }
    }

    fn read_props(&mut self, file: &str, name: &Node, props: &Node) {
        let named = self.types.model.components.iter().filter(|component| name.text() == Some(&component.name));
        for class in named.filter_map(|component| component.class.as_deref()) {
            let mount = self.app.member(class, "mount");
            // `mount` takes its arguments first.
            let is_mounted = |key: &Node| {
                mount
                    .iter()
                    .flat_map(|mount| mount.parameters())
                    .any(|parameter| key.text() == Some(&parameter.name[1..]))
            };
            for key in props.items().iter().filter_map(|item| item.key.as_ref()).filter(|key| !is_mounted(key)) {
                self.add(file, key, &self.types.object(class), PROP);
            }
        }
    }

    fn read_live(&mut self, file: &'r str, call: &Call) {
        let role = match (call.kind, call.name.as_str()) {
            (CallKind::Attribute, "data-model") => MODEL,
            (CallKind::Attribute, "data-live-action-param") | (CallKind::Function, "live_action") => ACTION,
            _ => return,
        };
        let value = call.arguments.at(0);
        // `on(change)|debounce(100)|query`
        let Some(name) = value.text().and_then(|text| text.rsplit('|').next()) else { return };
        let name = name.trim().trim_end_matches("[]");
        let component =
            Some(self.types.variable(file, "this")).filter(php::Type::exists).unwrap_or_else(php::Type::unknown);
        if role.access == Access::Method {
            // `action(argument=1)`
            let name = name.split('(').next().unwrap_or(name);
            self.add_steps(file, value, name, &component, role);
        } else if !name.contains('[') {
            // A prop can have another name in the browser, and a form's fields are models too.
            let has_other_models = component.class_names().iter().any(|class| self.has_other_models(class));
            self.add_steps(file, value, name, &component, role.required_if(!has_other_models && !name.contains('.')));
        } else {
            // `note[body]` is `note.body`.
            let Some(whole) = value.spelled() else { return };
            let path = whole.part(name).replaced("[", &".".into()).replaced("]", &"".into());
            self.add_path(file, &Node::string(value.span, path), &component, role.optional());
        }
    }

    fn has_other_models(&self, class: &str) -> bool {
        let lineage = self.app.lineage(class);
        let mut attributes = lineage
            .classes
            .iter()
            .flat_map(|class| class.methods_and_properties())
            .flat_map(|member| member.attributes());
        attributes.any(|attribute| {
            short_name(&attribute.class) == "LiveProp" && !attribute.arguments.get("fieldName").is_null()
        })
    }
}
