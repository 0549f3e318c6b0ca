//! The command that defines an image from a package's name or a project's folder, and gives its repository workflows.

use std::path::PathBuf;

use catalog::Mount;
use orchestrator::scaffold::{self, Created, Request, Source, Start, Workflows};
use report::Result;

use super::print;
use crate::project::Project;

#[derive(clap::Args)]
pub struct New {
    #[command(flatten)]
    image: Option<NewImage>,
    /// Write the workflows that check, publish, refresh and rescan this repository's images
    #[arg(long, value_name = "SERVICE", value_parser = ["github"])]
    ci: Option<String>,
    /// The release whose `xtask` the workflows run: the address that holds its archives and `SHA256SUMS`
    #[arg(long, value_name = "URL", requires = "ci")]
    xtask_release: Option<String>,
}

#[derive(serde::Serialize)]
struct Written {
    #[serde(flatten)]
    image: Option<Created>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workflows: Option<Vec<PathBuf>>,
}

impl New {
    pub fn run(self, project: &Project) -> Result<()> {
        let workflows =
            self.ci.map(|_| Workflows::prepare(&project.context, self.xtask_release.as_deref())).transpose()?;
        let (image, lines) = self.image.map(|image| image.create(project)).transpose()?.unzip();
        let workflows = workflows.map(Workflows::write).transpose()?;
        let mut lines = lines.unwrap_or_default();
        lines.extend(workflows.iter().flatten().map(|path| format!("wrote:  {}", path.display())));
        if lines.is_empty() {
            project.context.progress.say("nothing changed");
        }
        print(project, &Written { image, workflows }, lines)
    }
}

#[derive(clap::Args)]
#[group(requires_all = ["image", "from"])]
struct NewImage {
    /// `FAMILY/LINE`, such as `git/1`
    #[arg(required = false, required_unless_present = "ci")]
    image: String,
    /// `pypi:NAME` or `npm:NAME`, perhaps with versions: `pypi:NAME==1.2.3`, `npm:NAME@^1.2`. Or the folder of
    /// a project with a `uv.lock`, a `package-lock.json` or a `Cargo.lock`
    #[arg(long, value_name = "PACKAGE|FOLDER", required = false)]
    from: String,
    /// Another package of that registry, to add it or to hold it back: `mcp<2`
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
    /// A Python project's extra, or a Rust project's feature
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    features: Vec<String>,
    /// Which of the package's programs is the server [default: the one that stands out]
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// Start this in place of a program of the package, such as `python` or `node`
    #[arg(long, value_name = "PROGRAM", conflicts_with = "program")]
    entrypoint: Option<String>,
    /// The line of Python, Node or Rust [default: 3.13, 26 or 1.95]
    #[arg(long, value_name = "VERSION")]
    runtime: Option<String>,
    /// A Debian package that the server runs, such as `git`
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    debian: Vec<String>,
    /// Where the server sees a folder of the user's. It may write there with `:rw`
    #[arg(long, value_name = "TARGET[:rw]")]
    mount: Vec<String>,
    /// A variable that the user must set, such as a token
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// The server needs a network. Its checks still have none
    #[arg(long)]
    network: bool,
    /// Admit Python packages that have no wheel
    #[arg(long)]
    source_archives: bool,
    /// A package that is built from its source with a compiler: a Node addon, or a Python source archive
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    compile: Vec<String>,
    /// A Debian package that only the build needs, such as `libpq-dev`. It brings the compiler too
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    compile_with: Vec<String>,
    /// An npm package whose install scripts the build runs, with no network
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    run_scripts: Vec<String>,
    /// An npm package whose install scripts fail with no network or compiler, and that the server works without
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    skip_scripts: Vec<String>,
    /// The server's arguments
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl NewImage {
    /// Gives the result, and the lines that tell of it.
    fn create(self, project: &Project) -> Result<(Created, Vec<String>)> {
        let image = self.image.parse()?;
        let source = Source::parse(&self.from)?;
        let mut platforms = project.options.platforms();
        platforms.extend(platforms.is_empty().then_some(project.context.platform));
        project.emulate(&[project.context.platform])?;
        let request = Request {
            image,
            platforms,
            more_packages: source.siblings(&self.with)?,
            source,
            features: self.features,
            compile: self.compile,
            compile_with: self.compile_with,
            start: self.entrypoint.map_or(Start::Program(self.program), Start::Entrypoint),
            arguments: self.arguments,
            runtime_version: self.runtime,
            debian_packages: self.debian,
            source_archives: self.source_archives,
            run_scripts: self.run_scripts,
            skip_scripts: self.skip_scripts,
            mounts: self.mount.iter().map(|text| mount(text)).collect(),
            variables: self.env,
            network: self.network,
        };
        let created = scaffold::create(&project.context, &request)?;
        let entrypoint = support::process::command_line(&created.entrypoint);
        let release = format!("{} {}", created.package, created.version);
        let mut lines = vec![format!("{} is {}, started as `{entrypoint}`", created.image, release.trim_end())];
        lines.extend(created.files.iter().map(|path| format!("wrote:  {}", path.display())));
        if !created.exceptions.is_empty() {
            let ids = created.exceptions.join(", ");
            lines.push(format!("wrote:  policy.toml, since this runtime is wrongly said to have {ids}"));
        }
        if !created.skipped_install_scripts.is_empty() {
            let names = created.skipped_install_scripts.join("`, `");
            lines.push(format!(
                "note:   the install scripts of `{names}` are not run; `run-scripts` names any that must be"
            ));
        }
        let release = format!("xtask release {}{}", created.image, project.context.platform.flag());
        lines.push(match &created.failure {
            Some(failure) => format!(
                "failed: {failure}\nnext:   give its check the `env`, `fixture` or `service` that the server needs to \
                 start, or correct its pins; then {release}"
            ),
            None => {
                let tools = report::count(created.tools.len(), "tool");
                format!("steps:  it has {tools}, each with a commented step in the definition\nnext:   {release}")
            }
        });
        Ok((created, lines))
    }
}

fn mount(text: &str) -> Mount {
    let (target, writable) = match text.rsplit_once(':') {
        Some((target, "rw")) => (target, true),
        Some((target, "ro")) => (target, false),
        _ => (text, false),
    };
    Mount { target: target.trim_end_matches('/').to_owned(), writable, description: None }
}
