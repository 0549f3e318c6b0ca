//! From each request to its reply.

use refactor::{references, relations, rename, scripts, signature};
use source::{Files, Refusable};

use crate::digests::{Digested, HasRanges};
use crate::protocol::{Reply, Request};

pub fn answer<'a>(php: &php::Model<'a>, symfony: &mut symfony::Models<'a>, request: &Request) -> Reply {
    answer_or_refusal(php, symfony, request).unwrap_or_else(Reply::Refused)
}

fn answer_or_refusal<'a>(
    php: &php::Model<'a>,
    symfony: &mut symfony::Models<'a>,
    request: &Request,
) -> Refusable<Reply> {
    let files = php.files;
    let change = |change| Reply::Change(Digested::of(files, change));
    Ok(match request {
        Request::Refresh | Request::StandIn(_) => unreachable!("the session answers what changes its files"),
        Request::Containing(texts) => {
            Reply::Paths(files.containing(texts).iter().map(|file| file.path.clone()).collect())
        }
        Request::Rename { symbol, new_name } => {
            found(files, Reply::Rename, rename::symbol(php, symfony, symbol, new_name)?)
        }
        Request::RenameField { old, new } => change(rename::field(php, symfony, old, new)?),
        Request::RenameName { kind, old, new, within } => {
            change(rename::name(symfony, kind, old, new, within.as_deref())?)
        }
        Request::MoveNamespace { old, new } => change(rename::namespace(php, symfony, old, new)?),
        Request::ChangeSignature { symbol, parameters, values } => {
            found(files, Reply::Rename, signature::change(php, symfony, symbol, parameters, values)?)
        }
        Request::Rewrite(rewrite) => change(refactor::rewrite(php, rewrite)?),
        Request::Deletion(symbol) => found(files, Reply::Deletion, references::deletion(php, symfony, symbol)?),
        Request::Unused(path) => Reply::Unused(refactor::unused::unused(php, symfony, path)),
        Request::Extent(symbol) => found(files, Reply::Extent, refactor::extent(php, symbol)),
        Request::References(symbol) => found(files, Reply::References, references::references(php, symfony, symbol)),
        Request::Usages(symbol) => found(files, Reply::Usages, references::usages(php, symfony, symbol)),
        Request::Implementations(symbol) => found(files, Reply::References, references::implementations(php, symbol)),
        Request::Relate { symbol, relation } => {
            found(files, Reply::Related, relations::relate(php, symfony, symbol, *relation)?)
        }
        Request::SubtypesByName(name) => Reply::Related(Digested::of(files, relations::subtypes_by_name(php, name))),
        Request::Locate(name) => Reply::Located(refactor::locate(php, name)),
        Request::Outline(text) => Reply::Outline(refactor::outline::of(text)),
        Request::ScriptRename(rename) => {
            Reply::ScriptRename(Digested::of(files, scripts::rename(php, symfony, rename)?))
        }
        Request::ScriptDeletion(deletion) => {
            found(files, Reply::ScriptDeletion, scripts::deletion(php, symfony, deletion)?)
        }
        Request::ScriptOccurrences(symbol) => change(scripts::possible_uses(files, symbol)),
        Request::ScriptExtent(symbol) => found(files, Reply::Extent, scripts::extent(files, symbol)?),
        Request::ScriptReplacement { symbol, body } => change(scripts::replacement(files, symbol, body)?),
        Request::Syntax { path, text } => Reply::Syntax(syntax::first_fault(path, text)),
        Request::Symfony(query) => Reply::Symfony(symfony::answer(symfony, query)),
        Request::Impact(earlier) => Reply::Impact(refactor::impact(php, earlier)),
        Request::InSubtypes(members) => Reply::InSubtypes(refactor::in_subtypes(php, members)),
        Request::Faults(paths) => Reply::Faults(refactor::faults(php, paths)),
        Request::Standalone { name, from } => Reply::Standalone(refactor::standalone(php, name, from)),
    })
}

fn found<T: HasRanges>(files: &Files, reply: fn(Digested<T>) -> Reply, answer: Option<T>) -> Reply {
    answer.map_or(Reply::Undeclared, |answer| reply(Digested::of(files, answer)))
}
