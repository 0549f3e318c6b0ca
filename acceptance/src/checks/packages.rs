//! What is installed, in the image and in the fixture.

use engine::Mount;
use serde::Deserialize;
use serde_json::json;

use crate::context::Context;
use crate::outcome::{Outcome, TIMEOUT, same, same_json};

const PATCHED: [&str; 6] = ["anyio", "certifi", "filelock", "pillow", "pyjwt", "werkzeug"];

const LOAD_CERTIFICATES: &str = "import certifi, ssl
loaded = ssl.create_default_context(cafile=certifi.where()).cert_store_stats()['x509_ca']
listed = open(certifi.where()).read().count('BEGIN CERTIFICATE')
loaded == listed and listed > 100";

const MAKE_CA: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key.pem -out ca.pem \
                       -subj /CN=localhost -addext subjectAltName=DNS:localhost";

const ROUND_TRIP: &str = "import io
from PIL import Image
file = io.BytesIO()
Image.frombytes('RGB', (2, 1), bytes(range(6))).save(file, 'PNG')
read = Image.open(io.BytesIO(file.getvalue()))
f'{read.format} {read.size} {read.tobytes().hex()}'";

/// The part of a `uv.lock` that is needed here.
#[derive(Deserialize)]
struct Lock {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// A package with a dynamic version has none.
    version: Option<String>,
}

pub fn patched(context: &Context<'_>) -> Outcome {
    let lock: Lock = toml::from_str(&fs_err::read_to_string(&context.subject.options.lock)?)?;
    let mut session = context.start(&[])?;
    session.text("import importlib.metadata")?;
    for name in PATCHED {
        let locked =
            lock.package.iter().find(|package| package.name == name).ok_or(format!("`{name}` is not locked"))?;
        let installed = session.value(&format!("importlib.metadata.version({name:?})"))?;
        same_json(name, installed, json!(locked.version))?;
    }
    same("whether every certificate loads", session.text(LOAD_CERTIFICATES)?.as_str(), "True")?;
    same("the PNG", session.text(ROUND_TRIP)?.as_str(), "PNG (2, 1) 000102030405")?;
    session.end()
}

pub fn application(context: &Context<'_>) -> Outcome {
    let script = "cd demo
        bin/console debug:router --format=json | jq -c 'map_values(.path)'
        REQUEST_URI=/lab/ada REQUEST_METHOD=GET php public/index.php";
    let expected = r#"{"lab_index":"/lab/{name}","lab_desk":"/lab/desk/{name}"}
<!DOCTYPE html>
<title>Lab</title>
<h1 data-controller="hello">Hello, Ada!</h1>
<a href="/lab/desk/guest" data-controller="counter" data-action="counter#increment">Desk</a>
"#;
    same("the routes and the page", context.subject.shell(&context.checkout.root, false, script)?.as_str(), expected)
}

pub fn phpunit(context: &Context<'_>) -> Outcome {
    context.checkout.composer_install(context.subject, "--working-dir=demo")?;
    let script = "cd demo
        php -d pcov.enabled=1 vendor/bin/phpunit --coverage-text --only-summary-for-coverage-text >/tmp/output || cat /tmp/output
        grep -o '^OK.*\\|Methods:.*' /tmp/output";
    let printed = context.subject.shell(&context.checkout.root, false, script)?;
    same("PHPUnit's summary", printed.as_str(), "OK (1 test, 1 assertion)\nMethods: 50.00% (3/6)\n")
}

/// Each client is tried against a server on the container's own loopback, without the mount and with it.
pub fn company_ca(context: &Context<'_>) -> Outcome {
    let (subject, root) = (context.subject, &context.checkout.root);
    context.checkout.write("tls.php", include_str!("tls.php"))?;
    subject.shell(root, true, MAKE_CA)?;
    same("who trusts it unasked", subject.shell(root, false, "php tls.php")?.as_str(), "\n")?;
    let mut sandbox = subject.sandbox(root, false, &["php", "tls.php"]);
    let target = "/etc/ssl/certs/ca-certificates.crt".into();
    sandbox.mounts.push(Mount { source: root.join("ca.pem"), target, writable: false });
    let finished = subject.engine.run(&sandbox, b"", *TIMEOUT)?;
    same("who trusts it", finished.stdout.as_str(), "streams ext-curl curl git composer\n")
}
