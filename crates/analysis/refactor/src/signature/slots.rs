//! The new list of parameters, from the PHP that the caller wrote.

use std::collections::BTreeMap;

use php::Model;
use php_ast::Span;
use source::{File, Refusable};
use syntax::php::short_name;

use super::callable::position_in;
use super::snippet::{Draft, Snippet};
use super::tree::{self, Function};
use super::variables::validated;
use crate::contains;
use crate::symbol::Target;

pub struct Slot {
    /// As the declaration that was asked for has it.
    pub name: String,
    pub origin: SlotOrigin,
    pub is_optional: bool,
    pub is_reference: bool,
    pub is_variadic: bool,
}

pub enum SlotOrigin {
    Kept { position: usize, default: DefaultChange },
    Added(Box<Added>),
}

pub enum DefaultChange {
    Same,
    Dropped,
    New(Snippet),
}

pub struct Added {
    pub declaration: Snippet,
    pub hint: Option<Snippet>,
    pub default: Option<Snippet>,
    /// What the calls pass.
    pub value: Option<Snippet>,
    pub is_promoted: bool,
}

impl Slot {
    pub fn old_position(&self) -> Option<usize> {
        match self.origin {
            SlotOrigin::Kept { position, .. } => Some(position),
            SlotOrigin::Added(_) => None,
        }
    }

    pub fn added(&self) -> Option<&Added> {
        match &self.origin {
            SlotOrigin::Added(added) => Some(added),
            SlotOrigin::Kept { .. } => None,
        }
    }

    pub fn changes_default(&self) -> bool {
        matches!(self.origin, SlotOrigin::Kept { default: DefaultChange::Dropped | DefaultChange::New(_), .. })
    }

    /// Whether it is where it was, as it was.
    pub fn stays_at(&self, at: usize) -> bool {
        matches!(self.origin, SlotOrigin::Kept { position, default: DefaultChange::Same } if position == at)
    }
}

/// `old` is the declaration of `asked`.
pub fn read<'a>(
    model: &Model<'a>,
    asked: Target<'a>,
    old: &Function,
    list: &str,
    values: &BTreeMap<String, String>,
) -> Refusable<Vec<Slot>> {
    let list = list.trim();
    let list = list.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).unwrap_or(list);
    let invalid = |why: &str| format!("`{list}` is no list of parameters ({why}); write it as in `$old, int $new = 0`");
    let draft =
        Draft::of(model, asked, &format!("function __construct({list}\n) {{}}")).map_err(|why| invalid(&why))?;
    let written = &draft.tree.functions[1];
    if written.span.end as usize + 2 != draft.file.text().len() {
        return Err(invalid("it goes on after the list"));
    }
    let mut values: BTreeMap<&str, &str> =
        values.iter().map(|(name, value)| (name.trim_start_matches('$'), value.as_str())).collect();
    let mut slots: Vec<Slot> = Vec::new();
    for parameter in &written.parameters {
        let name = validated(draft.file.slice(parameter.name))?;
        let slot = match position_in(asked, name) {
            Some(position) => kept(&draft, parameter, asked.file(), &old.parameters[position], position)?,
            None => {
                let value = values.remove(name).map(|value| value_of(model, asked, name, value)).transpose()?;
                added(&draft, parameter, value)?
            }
        };
        if slots.iter().any(|earlier| earlier.name == name) {
            return Err(format!("`${name}` is twice in the list"));
        }
        slots.push(slot);
    }
    if let Some(name) = values.keys().next() {
        return Err(format!("`values` has `{name}`, which is no new parameter of the list"));
    }
    check_order(&slots)?;
    Ok(slots)
}

fn kept(
    draft: &Draft<'_, '_>,
    written: &tree::Parameter,
    file: &File,
    old: &tree::Parameter,
    position: usize,
) -> Refusable<Slot> {
    let name = file.slice(old.name);
    let is_same = |new: Option<Span>, old: Option<Span>| {
        new.map(|span| gist(draft.file.slice(span))) == old.map(|span| gist(file.slice(span)))
    };
    let gains_something = (written.is_promoted && !old.is_promoted)
        || (written.is_reference && !old.is_reference)
        || (written.is_variadic && !old.is_variadic);
    if gains_something || (written.hint.is_some() && !is_same(written.hint, old.hint)) {
        let declared = file.slice(old.span);
        return Err(format!("`{declared}` can only move or change its default; write `${name}` alone to keep it"));
    }
    let default = match written.default {
        Some(default) if !is_same(written.default, old.default) => DefaultChange::New(draft.snippet(default)?),
        None if written.hint.is_some() && old.default.is_some() => DefaultChange::Dropped,
        _ => DefaultChange::Same,
    };
    let is_optional = match default {
        DefaultChange::Same => old.default.is_some(),
        DefaultChange::Dropped => false,
        DefaultChange::New(_) => true,
    };
    let (is_reference, is_variadic) = (old.is_reference, old.is_variadic);
    Ok(Slot {
        name: name.to_owned(),
        origin: SlotOrigin::Kept { position, default },
        is_optional,
        is_reference,
        is_variadic,
    })
}

/// The same for two spellings of a type or a default that differ in white space or in how a name is qualified.
fn gist(code: &str) -> String {
    if code.contains(['\'', '"']) {
        return code.replace('"', "'");
    }
    let parts = code.split_inclusive(['|', '&', '?', '(', ' ']);
    parts.map(|part| short_name(part).trim()).collect()
}

fn added(draft: &Draft<'_, '_>, written: &tree::Parameter, value: Option<Snippet>) -> Refusable<Slot> {
    let name = draft.file.slice(written.name).to_owned();
    let tree::Parameter { is_promoted, is_reference, is_variadic, .. } = *written;
    let is_variable = |value: &Snippet| value.code(None, str::to_owned).starts_with('$') && !value.has_effect;
    if is_reference && value.as_ref().is_some_and(|value| !is_variable(value)) {
        return Err(format!("`${name}` is passed by reference, so its value must be a variable"));
    }
    let snippet = |span: Option<Span>| span.map(|span| draft.snippet(span)).transpose();
    let (hint, default) = (snippet(written.hint)?, snippet(written.default)?);
    let is_optional = default.is_some();
    let added = Added { declaration: draft.snippet(written.span)?, hint, default, value, is_promoted };
    Ok(Slot { name, origin: SlotOrigin::Added(Box::new(added)), is_optional, is_reference, is_variadic })
}

fn value_of<'a>(model: &Model<'a>, asked: Target<'a>, name: &str, value: &str) -> Refusable<Snippet> {
    let value = value.trim();
    let invalid = || format!("the value of `${name}` is no PHP expression: `{value}`; a string needs its quotes");
    let draft = Draft::of(model, asked, &format!("function draft() {{ draft({value}); }}")).map_err(|_| invalid())?;
    let call = draft.tree.calls.values().min_by_key(|call| call.span.start);
    match call.map(|call| &call.arguments[..]) {
        Some([only]) if only.name.is_none() && !only.is_spread && draft.file.slice(only.span) == value => {
            draft.snippet(only.span)
        }
        _ => Err(invalid()),
    }
}

fn check_order(slots: &[Slot]) -> Refusable<()> {
    for (earlier, later) in slots.iter().zip(slots.iter().skip(1)) {
        if earlier.is_variadic {
            return Err(format!("`...${}` must be the last parameter", earlier.name));
        }
        if earlier.is_optional && !later.is_optional && !later.is_variadic {
            let (optional, required) = (&earlier.name, &later.name);
            return Err(format!(
                "the optional `${optional}` cannot come before the required `${required}`; give `${required}` a \
                 default, or write `${optional}` with its type and no default"
            ));
        }
    }
    Ok(())
}

/// A default that names nothing means the same at every call.
pub fn literal_default<'f>(file: &'f File, parameter: &tree::Parameter) -> Option<&'f str> {
    let default = parameter.default?;
    let names_something = file.php().names.iter().any(|name| contains(default, name.span));
    let code = file.slice(default);
    (!names_something && !code.contains("__") && file.exact_text().is_some()).then_some(code)
}
