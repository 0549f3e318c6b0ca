//! The analyser: one session that answers [`protocol::Request`]s about a project. It writes no file.

mod answer;
mod digests;
mod listing;
mod neighbours;
pub mod protocol;
mod session;

use std::io::{Error, Result};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use neighbours::Neighbours;
use protocol::{Reply, Request};
use session::Session;
use source::Files;
pub use source::{Project, builtins_from_php};
use syntax::STACK_BYTES;

/// The session has a thread of its own, since it needs a deep stack.
pub struct Analyser {
    requests: Sender<Request>,
    replies: Receiver<Reply>,
}

impl Analyser {
    /// `workspace` is the checkout that holds the project. `builtins` declares what PHP itself has, as PHP source.
    pub fn start(
        project: Project,
        workspace: PathBuf,
        builtins: impl FnOnce() -> Result<String> + Send,
    ) -> Result<Self> {
        // A second analyser of the same process finds the pool already built.
        _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
        let neighbours = Neighbours::of(&project, workspace);
        let files = Files::open(project, builtins)?;
        let (requests, incoming) = mpsc::channel();
        let (outgoing, replies) = mpsc::channel();
        Session::new(incoming, outgoing, neighbours).start(Arc::new(files), None)?;
        Ok(Self { requests, replies })
    }

    pub fn answer(&self, request: Request) -> Result<Reply> {
        self.requests.send(request).map_err(|_| Error::other("its session has ended"))?;
        self.replies.recv().map_err(|_| Error::other("its session has ended"))
    }

    pub fn answer_json(&self, request: &str) -> Result<Reply> {
        match serde_json::from_str(request) {
            Ok(request) => self.answer(request),
            Err(error) => Ok(Reply::Failed(error.to_string())),
        }
    }
}
