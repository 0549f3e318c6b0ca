//! A series of requests, which share their models for as long as no file changes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender};

use source::Files;

use crate::answer::answer;
use crate::listing::Told;
use crate::neighbours::Neighbours;
use crate::protocol::{Reply, Request};

pub struct Session {
    requests: Receiver<Request>,
    replies: Sender<Reply>,
    told: Told,
    neighbours: Option<Neighbours>,
}

/// Why a set of models is given up.
enum End {
    Changed(Files),
    StandIns(Option<Files>),
    /// A model may be half built.
    Panic,
}

impl Session {
    pub fn new(requests: Receiver<Request>, replies: Sender<Reply>, neighbours: Option<Neighbours>) -> Self {
        Self { requests, replies, told: Told::default(), neighbours }
    }

    pub fn run(mut self, mut on_disk: Files) {
        let mut stand_ins = None;
        while let Some(end) = self.serve(&on_disk, stand_ins.as_ref().unwrap_or(&on_disk)) {
            match end {
                End::Changed(files) => (on_disk, stand_ins) = (files, None),
                End::StandIns(files) => stand_ins = files,
                End::Panic => {}
            }
        }
    }

    fn answer<'a>(&mut self, php: &php::Model<'a>, symfony: &mut symfony::Models<'a>, request: &Request) -> Reply {
        let reply = answer(php, symfony, request);
        match &mut self.neighbours {
            Some(neighbours) => neighbours.judge(php.files, request, reply),
            None => reply,
        }
    }

    /// Answers from `files` until those no longer hold. Gives `None` once the client has gone.
    fn serve(&mut self, on_disk: &Files, files: &Files) -> Option<End> {
        let php = symfony::php_model(files);
        let mut symfony = symfony::Models::new(&php);
        loop {
            let (reply, end) = match self.requests.recv().ok()? {
                Request::Refresh => {
                    let changed = on_disk.refreshed();
                    let listing = self.told.tell(changed.as_ref().unwrap_or(on_disk));
                    (Reply::Refreshed(listing), changed.map(End::Changed))
                }
                Request::StandIn(texts) => {
                    let files = (!texts.is_empty()).then(|| on_disk.with_texts(&texts));
                    (Reply::Done, Some(End::StandIns(files)))
                }
                request => match catch_unwind(AssertUnwindSafe(|| self.answer(&php, &mut symfony, &request))) {
                    Ok(reply) => (reply, None),
                    Err(_) => {
                        let reason = "the analyser failed on this question; stderr has the cause";
                        (Reply::Failed(reason.to_owned()), Some(End::Panic))
                    }
                },
            };
            self.replies.send(reply).ok()?;
            if end.is_some() {
                return end;
            }
        }
    }
}
