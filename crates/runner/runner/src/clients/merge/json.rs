//! JSON with comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use report::Result;
use serde_json::Value;

use super::list::{self, Step};
use super::{broken, fields};

/// The parser's defaults let through much that no client reads.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn read(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub fn merge(text: &str, settings: &Value) -> Result<String> {
    let root = parse(text)?;
    let object = root.object_value_or_create().ok_or_else(|| broken("its top level is not an object"))?;
    merge_object(&object, settings)?;
    Ok(root.to_string())
}

fn parse(text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(text, &SYNTAX).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        broken(format!("it is not valid JSON at line {line}, column {column}: {}", error.kind()))
    })
}

fn merge_object(object: &CstObject, settings: &Value) -> Result<()> {
    for (key, wanted) in fields(settings) {
        let Some(property) = only_property(object, key)? else {
            object.append(key, input(wanted));
            continue;
        };
        let present = property.to_serde_value().unwrap_or_default();
        if wanted.is_object() && !present.is_null() {
            let inner = property.object_value().ok_or_else(|| broken(format!("its `{key}` is not an object")))?;
            merge_object(&inner, wanted)?;
        } else if let (Some(array), Some(present), Some(wanted)) =
            (property.array_value(), present.as_array(), wanted.as_array())
        {
            list::steps(present, wanted).into_iter().try_for_each(|step| take_step(key, &array, step))?;
        } else if present != *wanted {
            property.set_value(input(wanted));
        }
    }
    Ok(())
}

fn take_step(key: &str, array: &CstArray, step: Step<'_>) -> Result<()> {
    let count_comments = || array.children().into_iter().filter(CstNode::is_comment).count();
    match step {
        Step::Replace(index, text) => {
            array.elements()[index].as_string_lit().and_then(|old| old.replace_with(input(text)));
        }
        Step::Insert(index, item) => drop(array.insert(index, input(item))),
        Step::Remove(index) => {
            let (item, comments) = (array.elements().swap_remove(index), count_comments());
            let text = item.to_string();
            item.remove();
            if count_comments() < comments {
                return Err(list::lost_comment(key, text));
            }
        }
    }
    Ok(())
}

/// Of two with one name, a client reads only one, and not each client the same.
fn only_property(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>> {
    let mut named = object.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    if named.len() > 1 {
        return Err(broken(format!("it has `{key}` more than once")));
    }
    Ok(named.pop())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(_) => {
            CstInputValue::Object(fields(value).map(|(key, item)| (key.clone(), input(item))).collect())
        }
    }
}
