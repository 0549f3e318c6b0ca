//! A root with two images, and a stand-in for the engine. Every other part is the real one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use build::Sources;
use catalog::{Lifecycle, Location, Notice, Record, Scope};
use context::Context;
use engine::{ContainerEngine, Created, EngineSource, Finished, Kind, Sandbox, User};
use fetch::Mirrors;
use names::{Platform, Reference};
use orchestrator::{Layers, Pipeline, Release};
use publish::{Bump, Options, Publisher};
use report::{Result, files};
use store::Cache;
use support::progress::Progress;
use upkeep::retire::{Request, retire};

pub const BASE: &str = "base/1";
pub const SERVER: &str = "server/1";

const BASE_TOML: &str = r#"
format = 1
name = "base/1"
component = [{ name = "root" }]
inventory.facts.version = { command = ["version"], expect = "1.*" }
check = [{ name = "it counts", command = ["count"], expect = "42" }]
"#;
const SERVER_TOML: &str = r#"
format = 1
name = "server/1"
parent = "base/1"
component = [{ name = "compiled" }, { name = "script", base = "parent" }]
check = [{ name = "it greets", command = ["greet"], expect = "hello" }]
"#;

/// It "builds" by packing a component's `files`, and a program prints what `answers` has for it.
#[derive(Default)]
pub struct StandIn {
    answers: Mutex<BTreeMap<String, String>>,
    /// The names of the programs that were run, and of the first file of each component that was built.
    events: Mutex<Vec<String>>,
    new_event: Condvar,
    /// No program ends before this event.
    pub awaited: Mutex<Option<String>>,
}

struct Answer(String);

impl StandIn {
    pub fn answer(&self, program: &str, answer: &str) {
        self.answers.lock().unwrap().insert(program.to_owned(), answer.to_owned());
    }

    /// What happened since the last call.
    pub fn events(&self) -> Vec<String> {
        std::mem::take(&mut self.events.lock().unwrap())
    }

    fn note(&self, event: String) {
        self.events.lock().unwrap().push(event);
        self.new_event.notify_all();
    }

    fn wait_for_awaited(&self) {
        const PATIENCE: Duration = Duration::from_secs(60);
        let Some(awaited) = self.awaited.lock().unwrap().clone() else { return };
        let events = self.events.lock().unwrap();
        let waited = self.new_event.wait_timeout_while(events, PATIENCE, |events| !events.contains(&awaited));
        assert!(!waited.unwrap().1.timed_out(), "`{awaited}` did not happen");
    }
}

impl EngineSource for StandIn {
    fn engine(&self) -> Result<&dyn ContainerEngine> {
        Ok(self)
    }

    fn require_emulator(&self, _: Platform) -> Result<()> {
        Ok(())
    }
}

impl ContainerEngine for StandIn {
    fn kind(&self) -> Kind {
        Kind::Podman
    }

    fn runs_natively(&self, platform: Platform) -> Result<bool> {
        Ok(!platform.is_foreign())
    }

    fn build(
        &self,
        context: &Path,
        _: Platform,
        _: &[(&str, String)],
        folder: &Path,
        _: &mut dyn FnMut(&str),
    ) -> Result<PathBuf> {
        let name = fs_err::read_to_string(context.join("name"))?;
        self.note(format!("build {name}"));
        let output = folder.join("output.tar");
        let mut archive = tar::Builder::new(fs_err::File::create(&output)?);
        // The owner must not depend on who runs the test.
        archive.mode(tar::HeaderMode::Deterministic);
        archive.append_dir_all(".", context.join("files"))?;
        // A component's file `private` names a folder that it makes with the mode 700.
        if let Ok(private) = fs_err::read_to_string(context.join("private")) {
            let mut header = tar::Header::new_gnu();
            header.set_metadata_in_mode(&fs_err::metadata(context)?, tar::HeaderMode::Deterministic);
            header.set_mode(0o700);
            archive.append_data(&mut header, private, std::io::empty())?;
        }
        archive.finish()?;
        Ok(output)
    }

    fn loaded(&self, image: &engine::Image<'_>, _: &str) -> Result<Option<String>> {
        Ok(Some(image.config.clone()))
    }

    fn load(&self, image: &engine::Image<'_>, _: &str) -> Result<String> {
        Ok(image.config.clone())
    }

    fn create(&self, sandbox: &Sandbox, _: User) -> Result<Box<dyn Created>> {
        self.wait_for_awaited();
        let program = sandbox.program.clone().unwrap();
        let answer = self.answers.lock().unwrap()[&program].clone();
        self.note(program);
        Ok(Box::new(Answer(answer)))
    }

    fn run_command_line(&self, image: &str) -> Vec<String> {
        vec![image.to_owned()]
    }
}

impl Created for Answer {
    fn run(self: Box<Self>, _: &[u8], _: Duration) -> Result<Finished> {
        Ok(Finished { code: Some(0), stdout: self.0, stderr: String::new(), is_cut: false })
    }

    fn start(&self) -> Command {
        unreachable!("these images have no MCP check")
    }

    fn id(&self) -> &str {
        unreachable!("these images have no service")
    }

    fn exec(&self, _: &[String]) -> Command {
        unreachable!("these images have no service")
    }

    fn kill(&self) {
        unreachable!("these images have no MCP check")
    }
}

pub struct World {
    folder: tempfile::TempDir,
    pub engine: Arc<StandIn>,
}

impl World {
    pub fn new() -> Self {
        let world = Self { folder: tempfile::tempdir().unwrap(), engine: Arc::default() };
        world.write("images/base/image.toml", BASE_TOML);
        world.write("images/server/image.toml", SERVER_TOML);
        for (image, component) in [("base", "root"), ("server", "compiled"), ("server", "script")] {
            world.write(&format!("images/{image}/{component}/Dockerfile"), "FROM scratch\nCOPY files /\n");
            world.write(&format!("images/{image}/{component}/name"), component);
            world.write(&format!("images/{image}/{component}/files/{component}"), "1");
        }
        for (program, answer) in [("version", "1.0"), ("count", "42"), ("greet", "hello")] {
            world.engine.answer(program, answer);
        }
        world
    }

    /// With both images at 1.0.0.
    pub fn released() -> Self {
        let world = Self::new();
        world.release(SERVER).unwrap();
        world.engine.events();
        world
    }

    pub fn write(&self, name: &str, content: &str) {
        files::write(&self.folder.path().join(name), content).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes each local record a tracked one, in a registry that is never asked: the pipeline is offline.
    pub fn track(&self) {
        let catalog = self.pipeline().catalog().unwrap();
        for record in catalog.records_in(Scope::Local) {
            let text = serde_json::to_string(record).unwrap().replace("localhost/", "host.invalid/");
            let published = Location::Registry { private: false };
            let tracked = Record { published, ..serde_json::from_str(&text).unwrap() };
            files::write_json(&catalog.record_path(&tracked), &tracked).unwrap();
        }
        fs_err::remove_dir_all(self.path("catalog/local")).unwrap();
    }

    /// A tracked record changes, though its alias cannot be moved offline. Gives the error that says so.
    pub fn retire(&self, release: &str, state: fn(Notice) -> Lifecycle) -> String {
        let error = self.try_to_retire(release, &[], state).unwrap_err();
        assert!(error.message.starts_with("the record was changed"), "{error}");
        error.message
    }

    pub fn try_to_retire(&self, release: &str, platforms: &[Platform], state: fn(Notice) -> Lifecycle) -> Result<()> {
        let request = Request { release, platforms, state, reason: "faulty", replacement: None };
        retire(&self.pipeline().context, &request).map(drop)
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs_err::read_to_string(self.folder.path().join(name)).unwrap();
        assert!(text.contains(from));
        self.write(name, &text.replace(from, to));
    }

    /// As each command makes one.
    pub fn pipeline(&self) -> Pipeline {
        let root = self.folder.path();
        let cache = Cache::open(Some(&root.join("cache"))).unwrap().used_by(root);
        let mirrors = Mirrors::parse(&[]).unwrap();
        let context = Context::new(root, cache, mirrors, true, Progress::start(), self.engine.clone());
        Pipeline { sources: Sources::read(root).unwrap().into(), context, layers: Layers::Reuse }
    }

    pub fn release(&self, image: &str) -> Result<Release> {
        self.release_with(image, None, Bump::Patch)
    }

    pub fn release_with(&self, image: &str, parent: Option<&Reference>, bump: Bump) -> Result<Release> {
        let pipeline = self.pipeline();
        let publisher = Publisher::prepare(&pipeline.context, &image.parse()?, Options { bump, ..Options::default() })?;
        pipeline.release(pipeline.sources.definitions.image(image)?, parent, &publisher)
    }

    /// The message of a release that must fail and write no record.
    pub fn refusal(&self, image: &str, parent: Option<&Reference>) -> String {
        let before = self.releases();
        let error = self.release_with(image, parent, Bump::Patch).err().unwrap();
        assert_eq!(self.releases(), before);
        error.message
    }

    /// `IMAGE@VERSION`, then ` on VERSION` of its parent.
    pub fn releases(&self) -> Vec<String> {
        let catalog = self.pipeline().catalog().unwrap();
        let line = |record: &Record| match &record.parent {
            Some(parent) => {
                format!("{}@{} on {}", record.image, record.version, catalog.record(parent).unwrap().version)
            }
            None => format!("{}@{}", record.image, record.version),
        };
        catalog.records().map(line).collect()
    }
}
