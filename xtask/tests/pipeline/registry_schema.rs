//! `server.json`, judged by the official MCP registry's schema. No package registry has that, so `SERVER_JSON_SCHEMA`
//! names a copy.

use std::process::Command;

use crate::real_servers::release;
use crate::stage::tool;

#[test]
#[ignore = "needs an engine, package registries and SERVER_JSON_SCHEMA"]
fn a_server_with_a_mount_and_a_secret_is_described_validly() {
    let schema = std::env::var_os("SERVER_JSON_SCHEMA").expect("set `SERVER_JSON_SCHEMA` to a copy of the schema");
    let (root, released) = release("memory");
    let mut validator = Command::new(tool("check-jsonschema"));
    let said = root.finish(validator.arg("--schemafile").arg(schema).arg(released["server_json"].as_str().unwrap()));
    assert_eq!(said.code, 0, "{said}");
}
