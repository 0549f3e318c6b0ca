//! Code that cuts the name of its object's class into another name, as for a table.

use php::{ClassRef, MemberRef, Value};
use php_ast::Span;
use source::{File, Origin};
use syntax::php::{AccessForm, Call, CallKind, Expression, ExpressionId, Form, MemberKind, Recipe};

use super::Inquiry;
use super::code::{method_around, origins, unpassed};
use crate::messages::is_in_message;
use crate::reference::Reference;
use crate::{contains, is_test_case};

/// PHP's functions that give a part of a text, or another spelling of it.
const CUTTING: [&str; 12] = [
    "explode",
    "mb_substr",
    "preg_match",
    "preg_replace",
    "preg_split",
    "str_replace",
    "strrchr",
    "strstr",
    "strtolower",
    "strtr",
    "substr",
    "substr_replace",
];
/// A name is followed into no more helpers.
const MOST_HELPERS_DEEP: usize = 2;

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn own_name_as_data(&self, class: ClassRef<'a>) -> Option<Reference> {
        if !class.is_concrete() || is_test_case(self.model, class) {
            return None;
        }
        let lineage = self.model.lineage(class);
        let ancestors = lineage.classes.iter().filter(|ancestor| ancestor.file().origin != Origin::Php);
        let mut methods = ancestors.flat_map(|ancestor| ancestor.methods_and_properties());
        methods.find_map(|method| {
            let (file, facts) = (method.file(), method.file().php());
            // `self::class` in an ancestor is the ancestor's own name.
            let is_own_name = |value: &Expression| match facts.types[value.type_id.0] {
                Recipe::ClassName(instance) => {
                    matches!(facts.types[instance.0], Recipe::This(_)) && file.slice(value.span) != "__CLASS__"
                }
                _ => false,
            };
            let code = self.cut_in(file, method.get().declaration.whole, &is_own_name, 0)?;
            let is_replaced = self.is_overridden(class, file, code) || is_set_instead(&lineage.classes, method);
            let reason =
                format!("`{}` makes a name from the class's, by {}", method.full_name(), self.quote(file, code));
            (!is_replaced && !symfony::CLASS_NAME_READERS.contains(&method.full_name().as_str()))
                .then(|| self.doubt(&reason))
        })
    }

    /// Whether the class runs another method than the one that has this code.
    pub(super) fn is_overridden(&self, class: ClassRef<'a>, file: &'a File, code: Span) -> bool {
        let Some(method) = method_around(file, code) else { return false };
        let declarations = self.model.lookup(class, MemberKind::Method, method.name());
        let mut nearer = declarations.iter().take_while(|declaration| **declaration != method);
        declarations.contains(&method) && nearer.any(|nearer| nearer.class.parent_call(method.name()).is_none())
    }

    /// The first call in `code` that cuts the name, itself or in a helper.
    fn cut_in(&self, file: &'a File, code: Span, is_name: &dyn Fn(&Expression) -> bool, depth: usize) -> Option<Span> {
        let facts = file.php();
        let has_name =
            |value: ExpressionId| origins(file, value).iter().any(|origin| is_name(facts.expression(*origin)));
        // It is the object, its class's name, or a reflection of either.
        let is_of_object = |value: ExpressionId| {
            let mut reflected =
                origins(file, value).into_iter().filter_map(|origin| match facts.expression(origin).form {
                    Form::Call(call) if facts.calls[call].kind == CallKind::New => {
                        facts.entries(facts.calls[call].arguments).first().map(|first| first.value)
                    }
                    _ => Some(origin),
                });
            reflected.any(|id| has_name(id) || (depth == 0 && matches!(facts.expression(id).form, Form::This(_))))
        };
        let cuts = |id: ExpressionId, call: &Call| {
            let given = facts.entries(call.arguments);
            if is_short_name(file, id) {
                return is_of_object(given.first().map_or(call.receiver, |first| first.value));
            }
            let Some(position) = given.iter().position(|entry| has_name(entry.value)) else { return false };
            let is_cutting = CUTTING.contains(&file.slice(call.name).trim_start_matches('\\'));
            (call.kind == CallKind::Function && is_cutting)
                || (depth < MOST_HELPERS_DEEP && self.helper_cuts(file, call, position, depth))
        };
        let inside = facts.all_expressions().filter(|(_, expression)| contains(code, expression.span));
        let mut cutting = inside
            .filter(|(id, expression)| matches!(expression.form, Form::Call(call) if cuts(*id, &facts.calls[call])));
        cutting.find(|(_, expression)| !is_in_message(file, expression.span)).map(|(_, expression)| expression.span)
    }

    fn helper_cuts(&self, file: &'a File, call: &Call, position: usize, depth: usize) -> bool {
        let receiver = file.php().expression(call.receiver);
        let mut helpers = Vec::new();
        match (call.kind, &receiver.form) {
            (CallKind::Function, Form::Name(name)) => {
                let functions = self.model.meant_by(file, *name).into_iter();
                helpers.extend(functions.map(|found| (found.file(), &found.get().declaration, &found.get().signature)));
            }
            (CallKind::Method, _) => {
                for class in self.model.receivers(file, receiver.type_id).iter().flat_map(Value::classes) {
                    let run = self.model.lookup(*class, MemberKind::Method, file.slice(call.name)).first().copied();
                    helpers.extend(run.map(|found| (found.file(), &found.get().declaration, &found.get().signature)));
                }
            }
            _ => {}
        }
        helpers.into_iter().any(|(file, declaration, signature)| {
            let Some(parameter) = signature.parameters.get(position) else { return false };
            let is_parameter = |value: &Expression| unpassed(file, value.type_id) == parameter.value;
            self.cut_in(file, declaration.whole, &is_parameter, depth + 1).is_some()
        })
    }
}

/// Whether an expression takes the namespace off a name, as `class_basename` and reflection do.
pub fn is_short_name(file: &File, id: ExpressionId) -> bool {
    let Form::Call(call) = file.php().expression(id).form else { return false };
    let name = file.slice(file.php().calls[call].name).to_ascii_lowercase();
    name.ends_with("basename") || name.ends_with("shortname")
}

/// In `$this->table ?? …`, the class's name counts only while the project gives the property no value.
fn is_set_instead(lineage: &[ClassRef<'_>], method: MemberRef<'_>) -> bool {
    let (file, facts) = (method.file(), method.file().php());
    let read = facts.accesses.iter().filter(|access| {
        let is_on_this = matches!(facts.types[access.receiver.0], Recipe::This(_));
        is_on_this
            && access.form == AccessForm::Code
            && access.kind != MemberKind::Method
            && method.get().declaration.has(access.name)
    });
    let below = || lineage.iter().take_while(|class| **class != method.class).filter(|class| class.is_own());
    let mut declared =
        read.flat_map(|access| below().flat_map(|class| class.members_named(access.kind, file.slice(access.name))));
    declared.any(|member| member.value().is_some_and(|value| !value.is_null()))
}
