//! `install` and `config`.

use std::path::Path;

use catalog::Server;
use names::{Digest, Reference};
use report::{Error, Result};
use runner::clients::install::{self, Edit};
use runner::clients::{Client, Launch, Project, entry};
use runner::pull::Terms;
use runner::{Wanted, folders};
use serde_json::Value;

use crate::flags::{Common, Running};
use crate::{Output, PROGRAM, needs};

#[derive(clap::Args)]
#[group(id = "client_entry")]
pub struct Entry {
    #[arg(value_enum)]
    client: Client,
    #[command(flatten)]
    running: Running,
    /// The entry's name in the client's settings [default: the server's family]
    #[arg(long = "as", value_name = "NAME", value_parser = parse_name)]
    entry_name: Option<String>,
}

impl Entry {
    pub fn print(&self, common: &Common) -> Result<()> {
        let workspace = folders::workspace(None)?;
        let launch = launch(self.name(), &self.running.named.choice(common)?.wanted()?, &self.running, false)?;
        entry::check_literal(self.client, &launch)?;
        install::print_entry(&workspace, self.client, &launch)
    }

    pub fn install(&self, common: &Common, terms: &Terms, output: &mut Output) -> Result<()> {
        let workspace = folders::workspace(None)?;
        let present = install::present_entry(&workspace, self.client, self.name())?;
        let installed = self.release_in(&present)?;
        let choice = self.running.named.choice(common)?;
        let offer = if common.offline { terms.offer_pulled(&choice)? } else { terms.offer(&choice)? };
        let running = keeping_folders(&self.running, needs::release_of(&offer.wanted)?.1, &present);
        // An entry that never refreshes the catalog misses withdrawals, so only the user writes that there.
        let is_offline = entry::words(&present).any(|word| word == "--offline");
        // What would stop the entry must show before a download.
        let edit = |wanted: &Wanted| {
            let launch = launch(self.name(), wanted, &running, is_offline)?;
            entry::check_literal(self.client, &launch)?;
            Edit::of_entry(&workspace, self.client, &launch, |_| None)
        };
        edit(&offer.wanted)?;
        let wanted = offer.take(installed)?.wanted;
        let written = edit(&wanted)?.write()?;

        let (release, server) = needs::release_of(&wanted)?;
        output.lines.push(written.to_string());
        output.lines.push(format!("{} {} gets:", release.image, release.version));
        output.lines.extend(needs::describe(server).iter().map(|need| format!("  {need}")));
        let folders = needs::folders(server, &running)?;
        output.lines.extend(folders.iter().map(|folder| format!("{} is {}", folder.target, folder.path.display())));
        output.field("image", &release.image);
        output.field("version", &release.version);
        output.field("reference", wanted.to_string());
        output.field("server", server);
        output.field("files", [written]);
        if let Err(missing) = needs::variables(server) {
            eprintln!("warning: {}; set it where the client is started", missing.message);
        }
        eprintln!("note: {}", self.client.next_step());
        Ok(())
    }

    fn name(&self) -> &str {
        self.entry_name.as_deref().unwrap_or_else(|| family(self.running.named.name()))
    }

    /// The release that an entry of ours pins. Any other entry of that name is the user's own.
    fn release_in(&self, present: &Value) -> Result<Option<Digest>> {
        let words: Vec<&str> = entry::words(present).take(3).collect();
        match words[..] {
            _ if present.is_null() => Ok(None),
            [program, "run", name]
                if Path::new(program).ends_with(PROGRAM) && family(name) == family(self.running.named.name()) =>
            {
                Ok(entry::value_of(present, "--image")
                    .and_then(|image| image.parse::<Reference>().ok())
                    .map(|pin| pin.digest))
            }
            _ => Err(Error::usage(format!("the client has an entry `{}` that starts something else", self.name()))
                .hint("give this one another name with `--as NAME`, or remove that entry; nothing was changed")),
        }
    }
}

/// An update must not put the whole project in the place of a folder that the `present` entry names.
fn keeping_folders(running: &Running, server: &Server, present: &Value) -> Running {
    let mut running = running.clone();
    for mount in &server.mounts {
        let earlier = entry::value_of(present, &format!("--mount={}", mount.target));
        if let Some(folder) = earlier.filter(|_| needs::named_folder(server, mount, &running).is_none()) {
            running.mount.push((mount.target.clone(), folder.into()));
        }
    }
    running
}

/// Codex does not start with any other sign in a server's name.
fn parse_name(name: &str) -> Result<String, &'static str> {
    let is_plain = !name.is_empty() && name.chars().all(|sign| sign.is_ascii_alphanumeric() || "._-".contains(sign));
    if is_plain { Ok(name.to_owned()) } else { Err("use letters, digits, `.`, `_` and `-`") }
}

fn family(name: &str) -> &str {
    name.split_once('/').map_or(name, |(family, _)| family)
}

/// The command that runs this very release with these settings, from any folder.
pub fn launch(name: &str, wanted: &Wanted, running: &Running, is_offline: bool) -> Result<Launch> {
    let (release, server) = needs::release_of(wanted)?;
    let mut launch = Launch::new(name, wanted, &folders::workspace(None)?)?;
    launch.command.push(release.image.to_string());
    launch.folder = Project::Unneeded;
    for (mount, folder) in server.mounts.iter().zip(needs::folders(server, running)?) {
        match needs::named_folder(server, mount, running) {
            Some(_) => launch.flags.push(format!("--mount={}={}", folder.target, folder.path.display())),
            None => launch.folder = Project::Open,
        }
        launch.flags.extend(folder.exposed.iter().map(|path| format!("--expose={}", path.display())));
    }
    launch.flags.extend(running.limits.flags());
    launch.flags.extend(running.relabel.then(|| "--relabel".to_owned()));
    launch.flags.extend(is_offline.then(|| "--offline".to_owned()));
    launch.server_variables.clone_from(&server.variables);
    Ok(launch)
}
