//! A private Python index and npm registry on loopback, with packages that a test makes. It demands a login, and keeps
//! its files where no client would guess.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use store::Checksum;

use crate::root::Root;
use crate::server::{Message, Server, response};

pub const USER: &str = "me";
pub const SECRET: &str = "s3cret";

pub struct Index {
    pub server: Server,
    answers: Arc<Mutex<BTreeMap<String, Message>>>,
}

impl Index {
    pub fn start() -> Self {
        let answers: Arc<Mutex<BTreeMap<String, Message>>> = Arc::default();
        let known = Arc::clone(&answers);
        let logins = [format!("Basic {}", BASE64.encode(format!("{USER}:{SECRET}"))), format!("Bearer {SECRET}")];
        let server = Server::start(move |request, _| {
            if !logins.iter().any(|login| request.header("authorization") == Some(login)) {
                return response(401, "");
            }
            let answer = known.lock().unwrap().get(&request.target().replace("%2f", "/")).cloned();
            answer.unwrap_or_else(|| response(404, ""))
        });
        Self { server, answers }
    }

    /// The flags that choose it, with or without the login.
    pub fn mirrors(&self, with_login: bool) -> String {
        let login = if with_login { format!("{USER}:{SECRET}@") } else { String::new() };
        format!("--mirror pypi=http://{login}{0}/py/simple --mirror npm=http://{login}{0}/npm", self.server.address)
    }

    pub fn answer(&self, path: &str, answer: Message) {
        self.answers.lock().unwrap().insert(path.to_owned(), answer);
    }

    fn page(&self, path: &str) -> Vec<u8> {
        self.answers.lock().unwrap().get(path).map(|page| page.body.clone()).unwrap_or_default()
    }

    pub fn python_file(&self, name: &str, file_name: &str, content: &[u8]) {
        let path = format!("/py/simple/{name}/");
        let link = format!(
            "<a href='../../f/{file_name}?signature={SECRET}#sha256={}'>a</a>",
            names::Digest::of(content).hex()
        );
        self.answer(&path, response(200, [self.page(&path), link.into()].concat()).with("content-type", "text/html"));
        self.answer(&format!("/py/f/{file_name}?signature={SECRET}"), response(200, content));
    }

    /// With a program of its name. `metadata` has further lines, such as `Requires-Dist`.
    pub fn wheel(&self, name: &str, version: &str, metadata: &str) {
        let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (file, content) in [
            ("METADATA", format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}")),
            ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned()),
            ("entry_points.txt", format!("[console_scripts]\n{name} = this:s\n")),
            ("RECORD", String::new()),
        ] {
            let path = format!("{name}-{version}.dist-info/{file}");
            wheel.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            wheel.write_all(content.as_bytes()).unwrap();
        }
        self.python_file(name, &format!("{name}-{version}-py3-none-any.whl"), wheel.finish().unwrap().get_ref());
    }

    /// `more` has further keys of its `package.json`.
    pub fn npm(&self, name: &str, version: &str, more: Value, files: &[(&str, &str)]) {
        let mut manifest = more;
        (manifest["name"], manifest["version"]) = (name.into(), version.into());
        let tarball = tarball("package", &[files, &[("package.json", &manifest.to_string())]].concat());
        let [_, sha512] = Checksum::all_of(|| Ok(tarball.as_slice())).unwrap();
        let file = format!("/npm/download/{}", sha512.hex());
        let integrity = format!("sha512-{}", BASE64.encode(hex::decode(sha512.hex()).unwrap()));
        manifest["dist"] =
            json!({ "tarball": format!("http://{}{file}", self.server.address), "integrity": integrity });
        self.answer(&file, response(200, tarball));
        self.edit_npm(name, |page| {
            page["versions"][version] = manifest;
            (page["name"], page["dist-tags"]) = (name.into(), json!({ "latest": version }));
        });
    }

    pub fn edit_npm(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let path = format!("/npm/{name}");
        let mut page = serde_json::from_slice(&self.page(&path)).unwrap_or_default();
        edit(&mut page);
        self.answer(&path, response(200, page.to_string()).with("content-type", "application/json"));
    }
}

pub fn tarball(folder: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(1_700_000_000);
        archive.append_data(&mut header, format!("{folder}/{name}"), content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Each package of a lock, as `NAME VERSION`.
pub fn locked(root: &Root, name: &str) -> Vec<String> {
    let lock = locks::Locked::read(&root.path(""), name, Default::default()).unwrap();
    lock.files().iter().map(|file| format!("{} {}", file.name, file.version)).collect()
}
