//! A [`Session`] whose cells pass the [`Server`]'s guard, and which follows it into a new container.

use std::sync::Arc;

use runner::failure::{Failure, Kind};
use runner::reply::Reply;
use runner::server::Covered;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::server::Server;
use crate::session::{Answer, Session};

pub struct Repl {
    session: Session,
    server: Arc<Server>,
}

impl Repl {
    /// Returns when the index is complete.
    pub fn open(server: Arc<Server>) -> Result<Self, Failure> {
        Ok(Self { session: Session::open(server.start()?, server.profile.settings.timeouts())?, server })
    }

    pub fn id(&self) -> &str {
        &self.session.id
    }

    /// Why it is not ready for a cell, if it is not.
    pub fn failure(&mut self) -> Option<Failure> {
        self.session.failure()
    }

    pub fn run(&mut self, code: &str) -> Result<Reply<Answer>, Failure> {
        Ok(self.run_unless_cancelled(code, || false)?.expect("only a cancelled cell has no answer"))
    }

    /// As [`Session::run_unless_cancelled`].
    pub fn run_unless_cancelled(
        &mut self,
        code: &str,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<Reply<Answer>>, Failure> {
        let covered = self.server.begin_call()?;
        let outcome = self.follow(covered).and_then(|()| self.session.run_unless_cancelled(code, is_cancelled));
        let Ok(Some(reply)) = outcome else {
            self.server.end_call(None)?;
            return outcome;
        };
        let mut result = json!(reply.body.result);
        self.server.end_call(Some(&mut result))?;
        Ok(Some(self.session.reply_with(result)?))
    }

    /// The value of a cell that must succeed, and that gives JSON.
    pub fn evaluate<T: DeserializeOwned>(&mut self, code: &str) -> Result<T, Failure> {
        let reply = self.run(code)?;
        if let Some(failure) = reply.failure() {
            return Err(failure.clone());
        }
        serde_json::from_str(reply.body.result.texts().next().unwrap_or_default())
            .map_err(|error| Failure::new(Kind::Server, format!("a cell's value is malformed: {error}")))
    }

    /// The session keeps its id, which `serve` has printed.
    fn follow(&mut self, covered: Covered) -> Result<(), Failure> {
        if covered == Covered::ByNewContainer {
            let mut session = Session::open(self.server.start()?, self.server.profile.settings.timeouts())?;
            session.id.clone_from(&self.session.id);
            self.session = session;
        }
        Ok(())
    }
}
