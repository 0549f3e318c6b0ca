//! What is installed, in the image and in the fixture.

use engine::Mount;
use serde_json::json;

use crate::subject::TIMEOUT;
use crate::{Bench, Outcome, same, same_json};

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
    let lock: toml::Table = fs_err::read_to_string(&bench.subject.options.lock)?.parse()?;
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

pub fn tests(bench: &Bench<'_>) -> Outcome {
    bench.checkout.composer_install(bench.subject, "--working-dir=demo")?;
    let script = "cd demo
        php -d pcov.enabled=1 vendor/bin/phpunit --coverage-text --only-summary-for-coverage-text >/tmp/said || cat /tmp/said
        grep -o '^OK.*\\|Methods:.*' /tmp/said";
    let said = bench.subject.shell(&bench.checkout.root, false, script)?;
    same("PHPUnit's summary", said.as_str(), "OK (1 test, 1 assertion)\nMethods: 50.00% (3/6)\n")
}

/// Each client is tried against a server on the container's own loopback, without the mount and with it.
pub fn company_ca(bench: &Bench<'_>) -> Outcome {
    let (subject, root) = (bench.subject, &bench.checkout.root);
    bench.checkout.write("tls.php", include_str!("tls.php"))?;
    subject.shell(root, true, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key.pem -out ca.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost")?;
    same("who trusts it unasked", subject.shell(root, false, "php tls.php")?.as_str(), "\n")?;
    let mut sandbox = subject.sandbox(root, false, &["php", "tls.php"]);
    let target = "/etc/ssl/certs/ca-certificates.crt".into();
    sandbox.mounts.push(Mount { source: root.join("ca.pem"), target, writable: false });
    let finished = subject.engine.run(&sandbox, b"", TIMEOUT)?;
    same("who trusts it", finished.stdout.as_str(), "streams ext-curl curl git composer\n")
}
