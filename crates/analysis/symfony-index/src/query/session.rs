//! A series of questions, which share their models for as long as nothing changes that those have read.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::models::Models;
use super::request::Query;
use super::{Answer, Request, report};
use crate::files::{Files, Survey};
use crate::rename::{self, Renaming};
use crate::{deep_stack, parse};

/// The side that asks.
pub trait Client {
    /// `None` ends the session.
    fn next_request(&mut self) -> Option<Request>;
    fn receive(&mut self, answer: &Answer);
}

enum Question {
    /// With the files as they were when it came.
    Query(Query, Survey),
    /// It tries texts that are not on the disk, so no model outlasts it.
    Rename(Renaming),
}

/// Answers each request from the files as they are then. False if the session's own thread failed.
pub fn serve(files: &mut Files, client: &mut (impl Client + Send)) -> bool {
    let session = || {
        let mut pending = next_question(files, client);
        while let Some(question) = pending {
            pending = match question {
                Question::Query(query, survey) => {
                    files.adopt(survey);
                    answer_until_change(files, query, client)
                }
                Question::Rename(renaming) => {
                    client.receive(&plan(files, &renaming));
                    next_question(files, client)
                }
            };
        }
    };
    deep_stack::run(session).is_some()
}

/// One question by itself, which keeps no model.
pub fn answer(files: &mut Files, request: &Request) -> Answer {
    let (query, survey) = match request {
        Request::Syntax { path, text } => return syntax(path, text),
        Request::Rename(renaming) => return plan(files, renaming),
        Request::Project(query) => (query, files.survey(&BTreeMap::new())),
        Request::CheckEarlier { texts } => (&Query::Check, files.survey(texts)),
    };
    files.adopt(survey);
    deep_stack::run(|| Answer::Report(report(&mut Models::new(files), query))).unwrap_or_else(failure)
}

/// Answers those on the way that are not about the project.
fn next_question(files: &Files, client: &mut impl Client) -> Option<Question> {
    loop {
        match client.next_request()? {
            Request::Syntax { path, text } => client.receive(&syntax(&path, &text)),
            Request::Project(query) => return Some(Question::Query(query, files.survey(&BTreeMap::new()))),
            Request::CheckEarlier { texts } => return Some(Question::Query(Query::Check, files.survey(&texts))),
            Request::Rename(renaming) => return Some(Question::Rename(renaming)),
        }
    }
}

/// Gives the first question that needs new models.
fn answer_until_change(files: &Files, mut query: Query, client: &mut impl Client) -> Option<Question> {
    let mut models = Models::new(files);
    let mut check = None;
    loop {
        match (&query, &check) {
            (Query::Check, Some(answer)) => client.receive(answer),
            _ => {
                let Ok(report) = catch_unwind(AssertUnwindSafe(|| report(&mut models, &query))) else {
                    client.receive(&failure());
                    // A model may be half built.
                    return next_question(files, client);
                };
                let answer = Answer::Report(report);
                client.receive(&answer);
                if matches!(query, Query::Check) {
                    check = Some(answer);
                }
            }
        }
        match next_question(files, client)? {
            Question::Query(next, survey) if files.is_current(&survey) => query = next,
            question => return Some(question),
        }
    }
}

fn plan(files: &mut Files, renaming: &Renaming) -> Answer {
    match deep_stack::run(|| rename::plan(files, renaming)) {
        Some(Ok(plan)) => Answer::Plan(plan),
        Some(Err(refusal)) => Answer::Refusal { refusal },
        None => failure(),
    }
}

fn syntax(path: &str, text: &str) -> Answer {
    deep_stack::run(|| Answer::Syntax { fault: parse::parse(path, text).fault }).unwrap_or_else(failure)
}

fn failure() -> Answer {
    Answer::Error { error: "the index failed on this question; stderr has the cause".into() }
}
