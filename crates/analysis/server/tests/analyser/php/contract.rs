//! Requests and replies, against the fixture that the plugin's tests read too.

use std::collections::BTreeMap;
use std::path::Path;

use php_serena_analyser::protocol::Request;
use serde::Deserialize;
use serde_json::Value;

use super::project::BUILTINS;

#[derive(Deserialize)]
struct Fixture {
    files: BTreeMap<String, String>,
    exchanges: BTreeMap<String, Exchange>,
}

#[derive(Deserialize)]
struct Exchange {
    request: Value,
    reply: Value,
}

fn fixture() -> Fixture {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../images/php-serena/tests/analyser.json");
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn each_request_of_the_fixture_gets_its_reply() {
    let fixture = fixture();
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in &fixture.files {
        std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), content).unwrap();
    }
    let index = crate::start(folder.path(), BUILTINS);
    for (name, exchange) in &fixture.exchanges {
        let reply = index.answer(Request::deserialize(&exchange.request).unwrap()).unwrap();
        assert_eq!(serde_json::to_value(reply).unwrap(), exchange.reply, "{name}");
    }
}

#[test]
fn a_missing_field_is_an_error() {
    let request = &fixture().exchanges["rename"].request;
    for field in request["rename"].as_object().unwrap().keys() {
        let mut incomplete = request.clone();
        incomplete["rename"].as_object_mut().unwrap().remove(field);
        assert_eq!(Request::deserialize(incomplete).unwrap_err().to_string(), format!("missing field `{field}`"));
    }
}
