//! Debian's `docker-registry` on loopback, for the benchmark and the tests.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub struct Registry {
    /// `127.0.0.1:PORT`.
    pub host: String,
    process: Child,
    folder: tempfile::TempDir,
}

impl Registry {
    /// `adjust` can add to its configuration.
    pub fn start(program: &Path, adjust: impl FnOnce(&mut Value)) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut config = json!({
            "version": "0.1",
            "storage": { "filesystem": { "rootdirectory": folder.path() }, "delete": { "enabled": true } },
            "http": { "addr": "127.0.0.1:0", "relativeurls": true },
        });
        adjust(&mut config);
        fs_err::write(folder.path().join("config.yml"), config.to_string())?;
        let mut command = Command::new(program);
        command.arg("serve").arg(folder.path().join("config.yml")).env_clear();
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut log =
            BufReader::new(process.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?).lines().map_while(Result::ok);
        let mut registry = Self { host: String::new(), process, folder };
        let mut last = String::new();
        let address = |line: &str| Some(line.split_once("listening on ")?.1.split([',', '"']).next()?.to_owned());
        let host = log.by_ref().inspect(|line| last.clone_from(line)).find_map(|line| address(&line));
        registry.host = host.ok_or_else(|| io::Error::other(format!("the registry did not start: {last}")))?;
        std::thread::spawn(move || log.for_each(drop));
        Ok(registry)
    }

    /// Where it keeps `blobs` and `repositories`.
    pub fn storage(&self) -> PathBuf {
        self.folder.path().join("docker/registry/v2")
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
