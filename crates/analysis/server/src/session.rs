//! A series of requests, which share their models for as long as no file changes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use source::Files;
use syntax::STACK_BYTES;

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
    Changed(Arc<Files>),
    StandIns(Option<Arc<Files>>),
    /// A model may be half built.
    Panic,
}

impl Session {
    pub fn new(requests: Receiver<Request>, replies: Sender<Reply>, neighbours: Option<Neighbours>) -> Self {
        Self { requests, replies, told: Told::default(), neighbours }
    }

    /// Each set of models has a thread, which frees it while the next one already answers.
    pub fn start(self, on_disk: Arc<Files>, stand_ins: Option<Arc<Files>>) -> std::io::Result<()> {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || self.run(on_disk, stand_ins))?;
        Ok(())
    }

    fn run(mut self, on_disk: Arc<Files>, stand_ins: Option<Arc<Files>>) {
        let php = symfony::php_model(stand_ins.as_ref().unwrap_or(&on_disk));
        let mut symfony = symfony::Models::new(&php);
        let (next_on_disk, next_stand_ins) = match self.serve(&on_disk, &php, &mut symfony) {
            Some(End::Changed(files)) => (files, None),
            Some(End::StandIns(files)) => (on_disk.clone(), files),
            Some(End::Panic) => (on_disk.clone(), stand_ins.clone()),
            None => return,
        };
        // Without a thread the session ends, which its client is told.
        _ = self.start(next_on_disk, next_stand_ins);
    }

    fn answer<'a>(&mut self, php: &php::Model<'a>, symfony: &mut symfony::Models<'a>, request: &Request) -> Reply {
        let reply = answer(php, symfony, request);
        match &mut self.neighbours {
            Some(neighbours) => neighbours.judge(php.files, request, reply),
            None => reply,
        }
    }

    /// Answers from the models until their files no longer hold. Gives `None` once the client has gone.
    fn serve<'a>(
        &mut self,
        on_disk: &Arc<Files>,
        php: &php::Model<'a>,
        symfony: &mut symfony::Models<'a>,
    ) -> Option<End> {
        loop {
            let (reply, end) = match self.requests.recv().ok()? {
                Request::Refresh => {
                    let changed = on_disk.refreshed().map(Arc::new);
                    let listing = self.told.tell(changed.as_ref().unwrap_or(on_disk));
                    (Reply::Refreshed(listing), changed.map(End::Changed))
                }
                Request::StandIn(texts) => {
                    let files = (!texts.is_empty()).then(|| Arc::new(on_disk.with_texts(&texts)));
                    (Reply::Done, Some(End::StandIns(files)))
                }
                request => match catch_unwind(AssertUnwindSafe(|| self.answer(php, symfony, &request))) {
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
