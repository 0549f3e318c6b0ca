//! A server with one tool.

use serde_json::{Value, json};

fn result_of(request: &Value) -> Option<Value> {
    Some(match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "shelf", "version": env!("CARGO_PKG_VERSION") },
        }),
        "tools/list" => {
            let schema = json!({ "type": "object", "required": ["text"], "properties": { "text": { "type": "string" } } });
            json!({ "tools": [{ "name": "checksum", "description": "Gives the CRC-32 of a text.", "inputSchema": schema }] })
        }
        "tools/call" => {
            let checksum = crc32fast::hash(request["params"]["arguments"]["text"].as_str()?.as_bytes());
            json!({ "content": [{ "type": "text", "text": format!("{checksum:08x}") }] })
        }
        _ => return None,
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let Some(id) = request.get("id") else { continue };
        let response = match result_of(&request) {
            Some(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            None => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "no such method" } }),
        };
        println!("{response}");
    }
    Ok(())
}
