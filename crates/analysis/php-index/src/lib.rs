//! Finds who uses a PHP symbol, and plans its rename or deletion, from source alone. It writes no file.
//!
//! [`files`] knows the words of every file, and has [`syntax`] read those that a question needs. [`model`] joins them
//! into classes and types. [`refactor`] then sorts every occurrence of a name into one of three groups: the symbol's,
//! another symbol's, or uncertain. [`protocol`] has the questions and answers.

mod dependencies;
mod extract;
mod files;
mod model;
mod outline;
pub mod protocol;
mod read_ahead;
mod refactor;
mod source_file;
mod syntax;
mod text;
mod words;

use std::path::PathBuf;

pub use dependencies::builtins_from_php;
use files::Files;
use protocol::{Reply, Request};
use read_ahead::ReadAhead;

/// Syntax trees and types are followed by recursion. Only what is used takes memory.
const STACK_BYTES: usize = 256 << 20;

pub struct Index {
    files: Files,
    threads: rayon::ThreadPool,
}

impl Index {
    /// `builtins` declares PHP's own classes, functions and constants, as PHP source.
    pub fn new(root: PathBuf, builtins: impl FnOnce() -> std::io::Result<String> + Send) -> std::io::Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(std::io::Error::other)?;
        let (builtins, read_ahead) = threads.join(builtins, || ReadAhead::of(&root));
        Ok(Self { files: Files::new(root, builtins?, read_ahead), threads })
    }

    pub fn answer(&mut self, request: &Request) -> Reply {
        let files = &mut self.files;
        self.threads.install(|| match request {
            Request::Update { changed, removed } => Reply::Updated(files.update(changed, removed)),
            Request::Ask(question) => match refactor::answer(files, question) {
                Ok(Some(findings)) => Reply::Found(Box::new(findings)),
                Ok(None) => Reply::Undeclared,
                Err(refusal) => Reply::Refused(refusal),
            },
            Request::Relate(question) => refactor::relate(files, question).map_or_else(Reply::Refused, Reply::Related),
            Request::Impact(earlier) => Reply::Affected(refactor::affected(files, earlier)),
            Request::Faults(paths) => Reply::Faults(refactor::faults(files, paths)),
            Request::Standalone { name, from } => Reply::Standalone(refactor::standalone(files, name, from)),
            Request::StandIn(texts) => {
                files.stand_in(texts);
                Reply::Done
            }
            Request::Outline(text) => Reply::Outline(outline::of(text)),
            Request::Locate(name) => Reply::Located(refactor::locate(files, name)),
            Request::Rewrite(rewrite) => {
                refactor::rewrite(files, rewrite).map_or_else(Reply::Refused, Reply::Rewritten)
            }
        })
    }
}
