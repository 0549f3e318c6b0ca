//! The text of each file that `new` writes.

use std::path::Path;

use catalog::Mount;
use locks::Language;
use names::Platform;
use toml::{Table, Value};

use super::request::{RUST, Request, Source};

pub const SUITE: &str = "trixie";
/// Images share the lock of this name, unless they compile with more.
pub const COMPILER: &str = "gcc-trixie";
const GLIBC_OF_SUITE: &str = "2.41";
/// A shell and dpkg for the recipes, the cache of libraries, a name for any user, and the C++ library that compiled
/// wheels and addons take for granted.
const SYSTEM_PACKAGES: [&str; 7] =
    ["base-files", "coreutils", "dash", "dpkg", "libc-bin", "libnss-unknown", "libstdc++6"];
/// No Debian package declares that it needs the essential ones. The others serve the install scripts.
const ESSENTIAL_PACKAGES: [&str; 3] = ["?essential", "debconf", "mawk"];

/// node-gyp needs Python, and before version 10 the `distutils` of setuptools.
const COMPILER_PACKAGES: [&str; 6] = ["?essential", "g++", "make", "mawk", "pkgconf", "python3-setuptools"];

pub struct LockNames {
    pub system: String,
    pub runtime: String,
    pub compiler: Option<String>,
    pub server: String,
}

pub fn system_pins(request: &Request) -> String {
    let head = format!("[debian]\nsuite = {}\n", text(SUITE));
    let packages = request.system_packages();
    if packages.is_empty() {
        return format!("{head}bootstrap = {}\n", list(&SYSTEM_PACKAGES));
    }
    let bootstrap = list(&[ESSENTIAL_PACKAGES.as_slice(), &SYSTEM_PACKAGES].concat());
    format!("{head}bootstrap = {bootstrap}\npackages = {}\n", list(&packages))
}

pub fn compiler_pins(request: &Request) -> String {
    let packages: Vec<&str> =
        COMPILER_PACKAGES.into_iter().chain(request.compile_with.iter().map(String::as_str)).collect();
    format!("[debian]\nsuite = {}\npackages = {}\n", text(SUITE), list(&packages))
}

pub fn runtime_pins(request: &Request) -> String {
    let head = format!("[conda]\nglibc = {}\n", text(GLIBC_OF_SUITE));
    let runtime = format!("{} {}.*", request.language().conda_package(), request.runtime());
    match request.language() {
        Language::Python => {
            let unused = list(&["ld_impl_linux-64", "pip", "setuptools", "tk", "wheel"]);
            format!("{head}packages = {}\nomit = {unused}\n", list(&[runtime]))
        }
        Language::Node => format!("{head}packages = {}\n", list(&[runtime, "ca-certificates".into()])),
        Language::Rust => include_str!("../../../../../locks/rust/pins.toml").replace(RUST, request.runtime()),
    }
}

/// A project's path starts at `root`. A draft lies elsewhere, and has the absolute one.
pub fn server_pins(request: &Request, root: Option<&Path>) -> String {
    let language = request.language();
    let mut settings = Table::new();
    let mut set = |key: &str, value: Value| {
        let is_empty = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
        settings.extend((!is_empty).then(|| (key.to_owned(), value)));
    };
    match language {
        Language::Python if request.source_archives => set("source-archives", true.into()),
        Language::Python => set("source-archives", list(&request.compile)),
        Language::Node => set("run-scripts", list(&[request.run_scripts.as_slice(), &request.compile].concat())),
        Language::Rust => {}
    }
    match &request.source {
        Source::Project(found) => {
            let lock = root.and_then(|root| pathdiff::diff_paths(&found.lock, root)).unwrap_or(found.lock.clone());
            set("lock", text(&lock.to_string_lossy()));
            set("member", text(&found.member.to_string_lossy()));
            set("features", list(&request.features));
            set("python", text(if language == Language::Python { request.runtime() } else { "" }));
            format!("[project]\n{settings}")
        }
        Source::Package(package) => {
            set(language.name(), text(request.runtime()));
            let packages = request.more_packages.iter().chain([package]);
            let dependencies: Table = packages.map(|it| (it.written_name.clone(), text(&it.versions))).collect();
            let kind = package.registry.name();
            format!("[{kind}]\n{settings}[{kind}.dependencies]\n{dependencies}")
        }
    }
}

pub fn definition(request: &Request, locks: &LockNames, entrypoint: &[String]) -> String {
    let server_key = if matches!(request.source, Source::Project(_)) { "project" } else { "server" };
    let recipe = [
        ("system", Some(&locks.system)),
        (request.language().name(), Some(&locks.runtime)),
        ("compiler", locks.compiler.as_ref()),
        (server_key, Some(&locks.server)),
    ];
    let recipe: Vec<String> =
        recipe.into_iter().filter_map(|(key, lock)| Some(format!("{key} = {}", text(lock?)))).collect();
    let mut lines = vec![
        "format = 1".to_owned(),
        format!("name = {}", text(request.image.as_str())),
        format!("recipe = {{ {} }}", recipe.join(", ")),
        format!("config.entrypoint = {}", list(entrypoint)),
    ];
    if request.platforms != [Platform::default()] {
        let platforms: Vec<String> = request.platforms.iter().map(Platform::to_string).collect();
        lines.push(format!("platforms = {}", list(&platforms)));
    }
    lines.extend(request.mounts.first().map(|mount| format!("config.workdir = {}", text(&mount.target))));
    lines.extend(needs(request).iter().map(|line| format!("server.{line}")));
    lines.extend([String::new(), "[[check]]".to_owned(), format!("name = {}", text("it lists its tools"))]);
    lines.extend(request.variables.iter().map(|name| format!("env.{name} = {}", text("for-checks"))));
    lines.push(r#"step = [{ request = "tools/list", expect-json.tools = [{}] }]"#.to_owned());
    lines.join("\n") + "\n"
}

fn needs(request: &Request) -> Vec<String> {
    let mut lines = Vec::new();
    if request.network {
        lines.push("network = true".to_owned());
    }
    if !request.mounts.is_empty() {
        let mount =
            |Mount { target, writable, .. }: &Mount| format!("{{ target = {}, writable = {writable} }}", text(target));
        lines.push(format!("mount = [{}]", request.mounts.iter().map(mount).collect::<Vec<_>>().join(", ")));
    }
    lines.extend(
        request.variables.iter().map(|name| format!("variables.{name} = {{ required = true, secret = true }}")),
    );
    lines
}

fn text(value: &str) -> Value {
    value.into()
}

fn list(items: &[impl AsRef<str>]) -> Value {
    Value::Array(items.iter().map(|item| text(item.as_ref())).collect())
}
