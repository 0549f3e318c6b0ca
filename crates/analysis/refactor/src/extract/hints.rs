//! The types that are certain. A wrong one would convert a value or throw.

use php_ast::{ExprKind, Param, TypeHintKind};
use source::File;

use super::lowering::Flow;
use super::selection::Function;

/// That of a variable which is written once: as a parameter, or by `new`.
pub fn certain_type(file: &File, function: &Function<'_>, flow: &Flow, variable: &str) -> Option<String> {
    let effects = (0..flow.graph.nodes.len()).filter_map(|node| flow.graph.effect_on(variable, node));
    if effects.filter(|effect| effect.writes()).count() != 1 || flow.aliased.contains(variable) {
        return None;
    }
    if let Some(parameter) = function.parameters.iter().find(|parameter| parameter.name == variable) {
        return parameter_type(file, parameter);
    }
    let class = file.slice(*flow.instantiated.get(variable)?);
    // A parameter cannot be `static`.
    Some(if class.eq_ignore_ascii_case("static") { "self" } else { class }.to_owned())
}

fn parameter_type(file: &File, parameter: &Param<'_, '_>) -> Option<String> {
    if parameter.variadic {
        return Some("array".to_owned());
    }
    let hint = parameter.type_hint.as_ref()?;
    let written = file.slice(hint.span);
    let is_null = |part: &str| ["null", "mixed"].contains(&part.trim().to_ascii_lowercase().as_str());
    let has_null_default = parameter.default.as_ref().is_some_and(|default| {
        matches!(default.kind, ExprKind::Null) || file.slice(default.span).eq_ignore_ascii_case("\\null")
    });
    if !has_null_default || written.split('|').any(is_null) {
        return Some(written.to_owned());
    }
    match hint.kind {
        TypeHintKind::Nullable(_) => Some(written.to_owned()),
        TypeHintKind::Union(_) => Some(format!("{written}|null")),
        TypeHintKind::Named(_) | TypeHintKind::Keyword(..) => Some(format!("?{written}")),
        _ => None,
    }
}
