//! Takes a release from a catalog: it must not be withdrawn, must be the trusted signer's, and must ask for nothing new.

use std::path::PathBuf;

use catalog::changes::{need_changes, tool_changes, tool_lines};
use catalog::{Entry, Index, Lifecycle, Server};
use evidence::{Referrers, Trusted};
use names::Digest;
use oci::registry::{Access, Registries};
use report::{Error, Kind, Result, refuse_any};
use support::progress::Progress;

use crate::image::is_local;
use crate::memory::{Memory, Pulled};
use crate::{Choice, Wanted};

/// What the user says of whom to trust, and of what to accept.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Trust")]
pub struct Terms {
    /// Require a signature by this public key, now and from then on for this catalog [default: the first release's signer]
    #[arg(long, value_name = "FILE", group = "signer")]
    key: Option<PathBuf>,
    /// The same for a GitHub workflow: `https://github.com/OWNER/NAME/.github/workflows/FILE@REF`
    #[arg(long, value_name = "URL", group = "signer")]
    identity: Option<String>,
    /// Trust that signer beside those that are remembered, and not in their place
    #[arg(long, requires = "signer", conflicts_with = "forget_signer")]
    add_signer: bool,
    /// Forget the signers that are remembered for this catalog
    #[arg(long, group = "signer")]
    forget_signer: bool,
    /// Take a release from a registry although nobody has signed it
    #[arg(long)]
    allow_unsigned: bool,
    /// Take a release although it needs more than the one in use, or its tools have changed
    #[arg(long)]
    accept_changes: bool,
    /// Take a catalog although it is older than the one before, as after its publisher has started anew
    #[arg(long)]
    allow_older_catalog: bool,
}

/// A release that is chosen, and not yet verified.
pub struct Offer<'a> {
    pub wanted: Wanted,
    terms: &'a Terms,
    named_signer: Option<Trusted>,
    index: Index,
    /// It was pulled before, and no registry is asked again.
    is_offline: bool,
}

/// A release that is in the engine, and may start.
pub struct Taken {
    pub wanted: Wanted,
    /// Those whose signatures were verified.
    pub signers: Vec<Trusted>,
}

impl Terms {
    pub fn offer(&self, choice: &Choice) -> Result<Offer<'_>> {
        let named_signer = match (&self.key, &self.identity) {
            (Some(path), _) => Some(Trusted::read_key(path)?),
            (None, identity) => identity.clone().map(Trusted::Identity),
        };
        if self.forget_signer {
            Memory::change(&choice.source, |memory| {
                (memory.signers, memory.is_pinned) = (Vec::new(), false);
                Ok(())
            })?;
        }
        // It is kept whatever follows, so that a withdrawal takes effect.
        let index = choice.source.refresh(self.allow_older_catalog)?;
        Ok(Offer { wanted: choice.choose(&index, None)?, terms: self, named_signer, index, is_offline: false })
    }

    /// The release that `run` would start.
    pub fn offer_pulled(&self, choice: &Choice) -> Result<Offer<'_>> {
        if self.key.is_some() || self.identity.is_some() || self.forget_signer {
            return Err(Error::usage("a signer cannot be changed with `--offline`").hint("leave that flag out"));
        }
        let index = choice.source.known_index()?;
        Ok(Offer { wanted: choice.wanted()?, terms: self, named_signer: None, index, is_offline: true })
    }
}

impl Offer<'_> {
    /// `installed` is the release that a client's entry names, if there is one.
    pub fn take(self, installed: Option<Digest>) -> Result<Taken> {
        let Self { wanted, .. } = &self;
        let source = &wanted.choice.source;
        let entry = wanted.accepted()?;
        let mut memory = Memory::read(source)?;
        self.name_signer(&mut memory);
        // A mirror may be named, since the digest decides the bytes.
        let is_local = is_local(wanted.reference.as_ref().unwrap_or(&entry.reference));
        if is_local && !memory.admits_local(source) {
            return Err(Error::refused(format!("`{wanted}` is in no registry, so its signatures cannot be read"))
                .hint("name a published release with `--image`, or stop verifying with `--forget-signer`"));
        }
        let asks_registry = !is_local && !self.is_offline;
        let signers = if asks_registry { self.verify(entry, &memory)? } else { Vec::new() };
        if !self.terms.accept_changes {
            self.refuse_changes(entry, &memory, installed)?;
        }
        if !asks_registry {
            wanted.locate()?;
        } else {
            wanted.fetch()?;
            Memory::change(source, |memory| {
                let before = memory.clone();
                self.name_signer(memory);
                if memory.signers.is_empty() {
                    memory.signers.clone_from(&signers);
                }
                memory.add(Pulled::of(entry, signers.clone()));
                say_what_is_trusted(&signers, &before, memory);
                Ok(())
            })?;
        }
        Ok(Taken { wanted: self.wanted, signers })
    }

    fn name_signer(&self, memory: &mut Memory) {
        let Some(named) = &self.named_signer else { return };
        // The same key may be spelled otherwise, and what it has verified must stay so.
        let known = memory.signers.iter().position(|signer| signer.is(&named.signer()));
        let named = known.map_or_else(|| named.clone(), |position| memory.signers.remove(position));
        if !self.terms.add_signer {
            memory.signers.clear();
        }
        memory.signers.push(named);
        memory.is_pinned = true;
    }

    /// Asks the registry, and gives the signers whose signatures hold.
    fn verify(&self, entry: &Entry, memory: &Memory) -> Result<Vec<Trusted>> {
        let Self { wanted, .. } = self;
        let repository = &wanted.reference.as_ref().unwrap_or(&entry.reference).repository;
        let is_mirror = entry.at(repository).is_none();
        let registries = Registries { progress: Progress::start(), offline: false };
        // A login is used if there is one, as the engine's own pull will do.
        let repository = registries.open(repository, Access::WithLogin)?;
        let referrers = Referrers::of(&repository, wanted.digest)?;
        if let Some(notice) = referrers.withdrawal() {
            return Err(self.learn_withdrawal(&Entry { lifecycle: Lifecycle::Withdrawn(notice), ..entry.clone() }));
        }
        let listed: Vec<Trusted> = entry.signers.iter().filter_map(Trusted::of).collect();
        let mut verified = Vec::new();
        let mut refusal = Error::refused("its signer is neither a key nor a GitHub workflow");
        for signer in if memory.signers.is_empty() { &listed } else { &memory.signers } {
            match referrers.verify(entry, signer) {
                Ok(()) => verified.push(signer.clone()),
                Err(error) if error.kind == Kind::Refused => refusal = error,
                Err(error) => return Err(error),
            }
        }
        let may_be_unsigned = entry.signers.is_empty() && !memory.requires_signature(&entry.image);
        if !verified.is_empty() || (may_be_unsigned && self.terms.allow_unsigned) {
            Ok(verified)
        } else if may_be_unsigned {
            Err(Error::refused(format!("the catalog names no signer of `{wanted}`"))
                .hint("name the publisher's with `--key` or `--identity`, or take it with `--allow-unsigned`"))
        } else {
            Err(explain(refusal.within(format_args!("`{wanted}` does not verify")), entry, memory, is_mirror))
        }
    }

    /// Gives the refusal that `run` will give from now on.
    fn learn_withdrawal(&self, withdrawn: &Entry) -> Error {
        let choice = &self.wanted.choice;
        let index = Memory::change(&choice.source, |memory| {
            memory.keep_withdrawals([withdrawn]);
            Ok(memory.with_withdrawals(self.index.clone()))
        });
        let refusal = index.and_then(|index| choice.choose(&index, Some(withdrawn.reference.digest)));
        refusal.err().unwrap_or_else(|| Error::refused(format!("`{}` was {}", self.wanted, withdrawn.lifecycle)))
    }

    fn refuse_changes(&self, entry: &Entry, memory: &Memory, installed: Option<Digest>) -> Result<()> {
        let in_catalog = |digest| self.index.releases.iter().find(|entry| entry.reference.digest == digest);
        let known =
            |digest| memory.pulled(digest).cloned().or_else(|| Some(Pulled::of(in_catalog(digest)?, Vec::new())));
        let last_pulled = memory.in_use(entry.image.as_str()).or(memory.in_use(&self.wanted.choice.name));
        let Some(in_use) = installed.and_then(known).or(last_pulled.cloned()) else { return Ok(()) };
        // The first release remembered no needs, and then the catalog's are all that there is.
        let earlier = match (&in_use.server, in_catalog(in_use.digest)) {
            (None, Some(listed)) => Pulled::of(listed, Vec::new()),
            _ => in_use,
        };
        refuse_any(
            &format!("`{}` {} differs from the release in use", entry.image, entry.version),
            &changes_to_accept(&self.index, &earlier, entry),
            "nothing was changed; if you want that, give `--accept-changes`",
        )
    }
}

fn say_what_is_trusted(verified: &[Trusted], before: &Memory, now: &Memory) {
    match verified {
        [] => eprintln!("warning: it is unsigned, so nothing shows who accepted it"),
        _ => eprintln!("note: its acceptance and provenance are {}", in_words(verified, " and ")),
    }
    if now.signers != before.signers {
        eprintln!("note: from now on, this catalog's releases must be {}", in_words(&now.signers, " or "));
    }
    for image in before.startable().difference(&now.startable()) {
        eprintln!("warning: `{image}` was not verified with that signer, and does not start until it is pulled again");
    }
}

fn in_words(signers: &[Trusted], separator: &str) -> String {
    signers.iter().map(|signer| signer.signer().to_string()).collect::<Vec<_>>().join(separator)
}

fn explain(refusal: Error, entry: &Entry, memory: &Memory, is_mirror: bool) -> Error {
    let trusted = in_words(&memory.signers, " or ");
    let is_anothers = !entry.signers.iter().any(|listed| memory.signers.iter().any(|signer| signer.is(listed)));
    match entry.signers.last() {
        Some(other) if is_anothers && !trusted.is_empty() => {
            Error::refused(format!("`{}` {} is {other}, and must be {trusted}", entry.image, entry.version)).hint(
                "ask the publisher; if that signer is theirs, name it with `--key` or `--identity`, and give \
                 `--add-signer` to keep the other too",
            )
        }
        _ if is_mirror => refusal
            .hint("a mirror must have the evidence too, which `cargo xtask promote` or `oras cp --recursive` copies"),
        _ if trusted.is_empty() => refusal.hint("ask the publisher which signer and catalog are theirs"),
        _ => refusal.hint(format!("it must be {trusted}; ask the publisher which signer and catalog are theirs")),
    }
}

/// Empty unless the new release gets more from the user, or tells the model something else.
fn changes_to_accept(index: &Index, earlier: &Pulled, new: &Entry) -> Vec<String> {
    let nothing = Server::default();
    let [had, wants] = [&earlier.server, &new.server].map(|server| server.as_ref().unwrap_or(&nothing));
    let has_other_tools = earlier.tools.is_some() && earlier.tools != new.tools;
    if !(wants.gets_more_than(had) || has_other_tools) {
        return Vec::new();
    }
    let mut lines: Vec<String> =
        need_changes(Some(had), Some(wants)).iter().map(|change| change.line(String::clone)).collect();
    match index.tools_of(earlier.tools).zip(index.tools_of(new.tools)) {
        Some((from, to)) => lines.extend(tool_changes(from, to).iter().flat_map(tool_lines)),
        None => lines.extend(has_other_tools.then(|| "~ its tools, which the catalog does not show".to_owned())),
    }
    lines
}
