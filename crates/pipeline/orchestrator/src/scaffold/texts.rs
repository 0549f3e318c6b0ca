//! The text of each file that `new` writes.

use catalog::Mount;
use names::Platform;
use toml::Value;

use super::Request;
use super::package::Registry;

pub const SUITE: &str = "trixie";
/// conda-forge's builds of 22 and 24 lack fixes that the default policy asks for.
const NODE: &str = "26";
const GLIBC_OF_SUITE: &str = "2.41";
/// A shell and dpkg for the recipes, the cache of libraries, a name for any user, and the C++ library that compiled
/// wheels and addons take for granted.
const SYSTEM_PACKAGES: [&str; 7] =
    ["base-files", "coreutils", "dash", "dpkg", "libc-bin", "libnss-unknown", "libstdc++6"];
/// No Debian package declares that it needs the essential ones. The others serve the install scripts.
const ESSENTIAL_PACKAGES: [&str; 3] = ["?essential", "debconf", "mawk"];

/// The names of an image's three locks.
pub struct LockNames {
    pub system: String,
    pub runtime: String,
    pub server: String,
}

/// Its key in a recipe, and its version.
pub fn runtime(request: &Request) -> (&'static str, &str) {
    let (name, default_version) = match request.package.registry {
        Registry::Pypi => ("python", locks::DEFAULT_PYTHON),
        Registry::Npm => ("node", NODE),
    };
    (name, request.runtime_version.as_deref().unwrap_or(default_version))
}

pub fn system_pins(request: &Request) -> String {
    let head = format!("[debian]\nsuite = {}\n", text(SUITE));
    if request.debian_packages.is_empty() {
        return format!("{head}bootstrap = {}\n", list(&SYSTEM_PACKAGES));
    }
    let bootstrap = list(&[ESSENTIAL_PACKAGES.as_slice(), &SYSTEM_PACKAGES].concat());
    format!("{head}bootstrap = {bootstrap}\npackages = {}\n", list(&request.debian_packages))
}

pub fn runtime_pins(request: &Request) -> String {
    let (_, version) = runtime(request);
    let head = format!("[conda]\nglibc = {}\n", text(GLIBC_OF_SUITE));
    let runtime = format!("{} {version}.*", request.package.registry.runtime_package());
    match request.package.registry {
        Registry::Pypi => {
            let unused = list(&["ld_impl_linux-64", "pip", "setuptools", "tk", "wheel"]);
            format!("{head}packages = {}\nomit = {unused}\n", list(&[runtime]))
        }
        Registry::Npm => {
            format!("{head}packages = {}\n", list(&[runtime, "ca-certificates".into()]))
        }
    }
}

pub fn server_pins(request: &Request) -> String {
    let packages = request.more_packages.iter().chain([&request.package]);
    let dependencies: toml::Table =
        packages.map(|package| (package.written_name.clone(), text(&package.versions))).collect();
    let (runtime_key, version) = runtime(request);
    let mut settings = toml::Table::from_iter([(runtime_key.to_owned(), text(version))]);
    if request.source_archives {
        settings.insert("source-archives".into(), true.into());
    }
    if !request.run_scripts.is_empty() {
        settings.insert("run-scripts".into(), list(&request.run_scripts));
    }
    let kind = request.package.registry.name();
    format!("[{kind}]\n{settings}[{kind}.dependencies]\n{dependencies}")
}

pub fn definition(request: &Request, locks: &LockNames, entrypoint: &[String]) -> String {
    let (runtime_key, _) = runtime(request);
    let [system, runtime, server] = [&locks.system, &locks.runtime, &locks.server].map(|name| text(name));
    let mut lines = vec![
        "format = 1".to_owned(),
        format!("name = {}", text(request.image.as_str())),
        format!("recipe = {{ system = {system}, {runtime_key} = {runtime}, server = {server} }}"),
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
