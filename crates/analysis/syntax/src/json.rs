//! JSON. The library keeps no positions, so everything is on the first line.

use serde_json::Value as Json;

use super::Fault;
use crate::value::{Item, Node};

const LINE: u32 = 1;

pub fn parse(text: &str) -> Result<Node, Fault> {
    match serde_json::from_str(text) {
        Ok(json) => Ok(to_node(json)),
        Err(error) => Err(Fault::new(error.line() as u32, error.to_string())),
    }
}

fn to_node(json: Json) -> Node {
    match json {
        Json::Null => Node::default(),
        Json::Bool(value) => Node::boolean(LINE, value),
        Json::String(text) => Node::string(LINE, text),
        Json::Number(number) => Node::string(LINE, number.to_string()),
        Json::Array(items) => Node::array(LINE, items.into_iter().map(to_node)),
        Json::Object(map) => Node::array(LINE, map.into_iter().map(|(key, value)| Item::keyed(&key, to_node(value)))),
    }
}
