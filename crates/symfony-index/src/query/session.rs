//! A series of questions, which share their models for as long as nothing changes that those have read.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::models::Models;
use super::request::Query;
use super::{Answer, Request, report};
use crate::files::{Files, Survey};
use crate::{deep_stack, parse};

/// The side that asks.
pub trait Client {
    /// `None` ends the session.
    fn next_request(&mut self) -> Option<Request>;
    fn receive(&mut self, answer: &Answer);
}

/// A question, with the files as they were when it came.
struct Question {
    query: Query,
    survey: Survey,
}

/// Answers each request from the files as they are then. False if the session's own thread failed.
pub fn serve(files: &mut Files, client: &mut (impl Client + Send)) -> bool {
    let session = || {
        let mut pending = next_question(files, client);
        while let Some(Question { query, survey }) = pending {
            files.adopt(survey);
            pending = answer_until_change(files, query, client);
        }
    };
    deep_stack::run(session).is_some()
}

/// One question by itself, which keeps no model.
pub fn answer(files: &mut Files, request: &Request) -> Answer {
    let (query, survey) = match request {
        Request::Syntax { path, text } => return syntax(path, text),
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
            Request::Project(query) => return Some(Question { query, survey: files.survey(&BTreeMap::new()) }),
            Request::CheckEarlier { texts } => {
                return Some(Question { query: Query::Check, survey: files.survey(&texts) });
            }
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
        let question = next_question(files, client)?;
        if !files.is_current(&question.survey) {
            return Some(question);
        }
        query = question.query;
    }
}

fn syntax(path: &str, text: &str) -> Answer {
    deep_stack::run(|| Answer::Syntax { fault: parse::parse(path, text).fault }).unwrap_or_else(failure)
}

fn failure() -> Answer {
    Answer::Error { error: "the index failed on this question; stderr has the cause".into() }
}
