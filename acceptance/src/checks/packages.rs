//! What is installed, in the image and in the fixture.

use serde_json::json;

use crate::{Bench, Outcome, same, same_json};

const EFFECTIVE_LOCK: &str = "locks/serena/effective.uv.lock";
const PATCHED: [&str; 6] = ["anyio", "certifi", "filelock", "pillow", "pyjwt", "werkzeug"];

const LOAD_CERTIFICATES: &str = "import certifi, ssl
ssl.create_default_context(cafile=certifi.where()).cert_store_stats()['x509_ca'] == open(certifi.where()).read().count('BEGIN CERTIFICATE') > 100";

const ROUND_TRIP: &str = "import io
from PIL import Image
file = io.BytesIO()
Image.frombytes('RGB', (2, 1), bytes(range(6))).save(file, 'PNG')
read = Image.open(io.BytesIO(file.getvalue()))
f'{read.format} {read.size} {read.tobytes().hex()}'";

pub fn patched(bench: &Bench<'_>) -> Outcome {
    let lock: toml::Table = fs_err::read_to_string(EFFECTIVE_LOCK)?.parse()?;
    let packages = lock.get("package").and_then(toml::Value::as_array).ok_or("the effective lock has no packages")?;
    let mut session = bench.start(&[])?;
    session.text("import importlib.metadata")?;
    for name in PATCHED {
        let locked = packages
            .iter()
            .find(|package| package["name"].as_str() == Some(name))
            .ok_or(format!("`{name}` is not locked"))?;
        same_json(
            name,
            session.value(&format!("importlib.metadata.version({name:?})"))?,
            json!(locked["version"].as_str()),
        )?;
    }
    same("whether every certificate loads", session.text(LOAD_CERTIFICATES)?.as_str(), "True")?;
    same("the PNG", session.text(ROUND_TRIP)?.as_str(), "PNG (2, 1) 000102030405")?;
    session.end().map(drop)
}

pub fn application(bench: &Bench<'_>) -> Outcome {
    let script = "cd demo
        bin/console debug:router --format=json | jq -c 'map_values(.path)'
        REQUEST_URI=/lab/ada REQUEST_METHOD=GET php public/index.php";
    let expected = r#"{"lab_index":"/lab/{name}","lab_desk":"/lab/desk/{name}"}
<!DOCTYPE html>
<title>Lab</title>
<h1 data-controller="hello">Hello, Ada!</h1>
<a href="/lab/desk/guest" data-controller="counter" data-action="counter#increment">Desk</a>
"#;
    same("the routes and the page", bench.subject.shell(&bench.checkout.root, false, script)?.as_str(), expected)
}
