//! Everything that an image is built from, read and checked before any work, and the keys that follow from it.

use std::collections::BTreeMap;

use catalog::Server;
use definitions::{Component, Definition, PARENT, RecipeLayer, Roles};
use locks::Locked;
use names::{Digest, Platform};
use report::{Error, Result};
use store::archive::SEALER_VERSION;
use store::tree::{self, Tree};

use crate::sources::Sources;
use crate::workspace::Crate;
use crate::{dockerfile, recipe};

#[derive(Debug, Clone)]
pub struct Plan {
    pub definition: Definition,
    pub platform: Platform,
    /// The definitions of its ancestors from the root down, then its own. Facts and checks are inherited.
    pub lineage: Vec<Definition>,
    pub parts: Vec<Part>,
}

/// A component with its inputs.
#[derive(Debug, Clone)]
pub struct Part {
    pub name: String,
    /// For messages: the image's family and the name.
    pub(crate) title: String,
    pub(crate) files: Tree,
    pub(crate) platform: Platform,
    /// Its build runs the programs of this platform, which for a cross-compile is the machine's.
    pub(crate) runs_on: Platform,
    pub(crate) base: Base,
    pub installs: Vec<Input>,
    pub(crate) tools: Vec<Input>,
    pub workspace_crate: Option<Crate>,
    /// A builder never leaves this machine, so compressing it would only cost time.
    pub(crate) compressed: bool,
}

/// A lock, and the folder under `inputs/` in which its component finds it.
#[derive(Debug, Clone)]
pub struct Input {
    pub role: String,
    pub lock: Locked,
}

#[derive(Debug, Clone)]
pub(crate) enum Base {
    None,
    Parent,
    Builder(Box<Plan>),
}

impl Plan {
    pub fn read(sources: &Sources, definition: &Definition, platform: Platform) -> Result<Self> {
        Self::read_on(sources, definition, platform, Platform::MACHINE)
    }

    /// The plan that a machine of another platform has. A cross-compile gives other bytes than a native one.
    pub fn read_on(sources: &Sources, definition: &Definition, platform: Platform, machine: Platform) -> Result<Self> {
        let bare = Self::without_parts(sources, definition, platform)?;
        let parts = definition.components.iter().filter(|component| component.is_for(platform)).map(|component| {
            let runs_on = if component.cross { machine } else { platform };
            Part::read_on(sources, definition, component, platform, runs_on)
        });
        Ok(Self { parts: parts.collect::<Result<_>>()?, ..bare })
    }

    /// For an image that was built elsewhere.
    pub fn without_parts(sources: &Sources, definition: &Definition, platform: Platform) -> Result<Self> {
        if !definition.builder {
            sources.definitions.require_platform(definition, platform)?;
        }
        let lineage = sources.definitions.lineage(definition)?.into_iter().cloned().collect();
        Ok(Self { definition: definition.clone(), platform, lineage, parts: Vec::new() })
    }

    /// Messages name an image this way.
    pub fn title(&self) -> String {
        format!("`{}`{}", self.definition.name, self.platform.mention())
    }

    /// Its own `[server]`, or its nearest ancestor's.
    pub fn server(&self) -> Option<&Server> {
        self.lineage.iter().rev().find_map(|ancestor| ancestor.server.as_ref())
    }

    /// The build key. It needs nothing to be built.
    pub fn key(&self, parent: Option<Digest>) -> Digest {
        let parts: Vec<_> = self.parts.iter().map(|part| (&part.name, part.key(parent))).collect();
        tree::key(&(SEALER_VERSION, parent, self.definition.labelled_config(), parts))
    }

    pub fn component_keys(&self, parent: Option<Digest>) -> BTreeMap<String, Digest> {
        self.parts.iter().map(|part| (part.name.clone(), part.key(parent))).collect()
    }

    pub fn lock_digests(&self) -> BTreeMap<String, Digest> {
        self.locks().into_iter().map(|lock| (lock.name().to_owned(), lock.digest())).collect()
    }

    pub fn locks(&self) -> Vec<&Locked> {
        self.parts.iter().flat_map(Part::locks).collect()
    }
}

impl Part {
    /// For an input of a program.
    pub fn read(sources: &Sources, definition: &Definition, input: &Component, platform: Platform) -> Result<Self> {
        Self::read_on(sources, definition, input, platform, platform)
    }

    fn read_on(
        sources: &Sources,
        definition: &Definition,
        component: &Component,
        platform: Platform,
        runs_on: Platform,
    ) -> Result<Self> {
        let files = match component.recipe_layer {
            Some(layer) => recipe::files(layer, component.locks().any(|(role, _)| role == "compiler")),
            None => read_files(sources, definition, component)?,
        };
        let base = match component.base.as_deref() {
            None => Base::None,
            Some(PARENT) => Base::Parent,
            Some(builder) => {
                Base::Builder(Box::new(Plan::read(sources, sources.definitions.builder(builder)?, runs_on)?))
            }
        };
        let mut installs = read_inputs(sources, &component.installs, platform)?;
        let tools = read_inputs(sources, &component.tools, runs_on)?;
        if let (Some(layer), [input]) = (component.recipe_layer, &mut installs[..]) {
            recipe::check(
                layer,
                (&input.role, &input.lock),
                tools.iter().map(|tool| (tool.role.as_str(), &tool.lock)),
            )?;
            if matches!(layer, RecipeLayer::PythonDependencies | RecipeLayer::NodeDependencies) {
                input.lock = input.lock.dependencies();
            }
        }
        let member = component.workspace_crate.as_ref();
        let suffix = if platform.is_foreign() { format!("/{}", platform.architecture()) } else { String::new() };
        Ok(Self {
            name: component.name.clone(),
            title: format!("{}:{}{suffix}", definition.name.family(), component.name),
            files,
            platform,
            runs_on,
            base,
            installs,
            tools,
            workspace_crate: member.map(|name| sources.workspace()?.standalone(name)).transpose()?,
            compressed: !definition.builder,
        })
    }

    /// A builder counts by its key and not its digest, so a cached part does not need its builder to exist.
    pub fn key(&self, parent: Option<Digest>) -> Digest {
        let base = match &self.base {
            Base::None => None,
            Base::Parent => parent,
            Base::Builder(builder) => Some(builder.key(None)),
        };
        let locks: Vec<Digest> = self.own_locks().map(Locked::digest).collect();
        let member = self.workspace_crate.as_ref().map(Crate::digest);
        let mut key = tree::key(&(SEALER_VERSION, self.compressed, base, self.files.digest(), locks, member));
        if !(self.platform.is_default() && self.runs_on.is_default()) {
            key = tree::key(&(key, self.platform, self.runs_on));
        }
        for project in self.own_locks().filter_map(Locked::project) {
            key = tree::key(&(key, project.source_digest));
        }
        // A lock's digest covers its name, so only other roles add to the key.
        if self.inputs().all(|input| input.role == input.lock.name()) {
            return key;
        }
        let roles: Vec<&str> = self.inputs().map(|input| input.role.as_str()).collect();
        tree::key(&(key, roles))
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.installs.iter().chain(&self.tools)
    }

    fn own_locks(&self) -> impl Iterator<Item = &Locked> {
        self.inputs().map(|input| &input.lock)
    }

    /// Its own locks, and its builder's.
    pub fn locks(&self) -> Vec<&Locked> {
        let builder = if let Base::Builder(builder) = &self.base { builder.locks() } else { Vec::new() };
        self.own_locks().chain(builder).collect()
    }
}

/// The component's folder, if its Dockerfile keeps the rules.
fn read_files(sources: &Sources, definition: &Definition, component: &Component) -> Result<Tree> {
    let folder = definition.folder_of(component);
    if !folder.join("Dockerfile").is_file() {
        return Err(Error::usage(format!(
            "the component `{}` has no `{}/Dockerfile`",
            component.name,
            folder.display()
        ))
        .hint("create it, or correct `name` or `folder` in image.toml"));
    }
    if folder.join("inputs").exists() {
        return Err(
            Error::usage(format!("`{}/inputs` is where locked files are placed", folder.display())).hint("rename it")
        );
    }
    let files = sources.folder(&folder)?;
    let dockerfile = String::from_utf8_lossy(files.content("Dockerfile").unwrap_or_default());
    dockerfile::check(&dockerfile, component.base.is_some())
        .map_err(|error| error.within(format_args!("`{}/Dockerfile`", folder.display())))?;
    Ok(files)
}

fn read_inputs(sources: &Sources, roles: &Roles, platform: Platform) -> Result<Vec<Input>> {
    roles.iter().map(|(role, lock)| Ok(Input { role: role.to_owned(), lock: sources.lock(lock, platform)? })).collect()
}

/// Every part that a release of the image can need: its own, its ancestors', and those of their acceptance.
pub fn all_parts(sources: &Sources, definition: &Definition, platform: Platform) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for ancestor in sources.definitions.lineage(definition)? {
        parts.extend(Plan::read(sources, ancestor, platform)?.parts);
        for input in ancestor.acceptance.iter().flat_map(|program| &program.inputs) {
            parts.push(Part::read(sources, ancestor, input, platform)?);
        }
        for service in ancestor.services() {
            parts.extend(Plan::read(sources, &Definition::of_service(service.lock.as_deref())?, platform)?.parts);
        }
    }
    Ok(parts)
}
