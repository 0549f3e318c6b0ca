//! A server on MCP's own SDK for TypeScript, which speaks no revision before 2026-07-28 and looks its user up.

use serde_json::json;

use crate::root::Root;

const SERVER: &str = r#"
const load = require("node:module").createRequire("/opt/server/");
const { McpServer } = load("@modelcontextprotocol/server");
const { serveStdio } = load("@modelcontextprotocol/server/stdio");
const user = require("node:os").userInfo();
serveStdio(() => {
    const server = new McpServer({ name: "who", version: "1" });
    server.registerTool("who", {}, () => ({ content: [{ type: "text", text: `user ${user.uid}` }] }));
    return server;
}, { legacy: "reject" });
"#;

#[test]
#[ignore = "needs an engine and package registries"]
fn a_modern_server_is_released_and_works_for_any_user() {
    let root = Root::empty();
    // The user's cache has the runtime.
    let xtask = |arguments: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_xtask"));
        let said = root.finish(command.args(arguments).current_dir(root.path("")));
        assert_eq!(said.code, 0, "{}", said.stderr);
    };
    let package = "npm:@modelcontextprotocol/server@2.6.0";
    xtask(&["new", "who/1", "--from", package, "--mount", "/data", "--entrypoint", "node", "--", "-e", SERVER]);
    root.append(
        "images/who/image.toml",
        "[[check]]\nname = 'who'\ncall.tool = 'who'\nexpect-pattern = '^user \\d+$'\n",
    );
    xtask(&["release"]);

    let evidence = root.read_json("out/who/1/acceptance.json");
    assert_eq!(evidence["tool_coverage"], json!({ "called": ["who"], "listed": 1 }));
    let checks = evidence["checks"].as_array().unwrap();
    assert!(checks.iter().any(|check| check["name"] == "it works for a user whom the image does not know"));
}
