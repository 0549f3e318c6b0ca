//! Reads a package's page in a Python index or an npm registry. Each kind of server keeps its files in a place of its
//! own, and only this page tells where.

use std::io::Read;

use html5gum::{Token, Tokenizer};
use report::{Error, Result};
use reqwest::Url;
use serde_json::Value;
use store::web;

use crate::Fetcher;
use crate::file::{File, Origin, last_segment};
use crate::http::{Answer, Failure};
use crate::mirrors::Address;

const PYTHON_FORMATS: &str = "application/vnd.pypi.simple.v1+json, text/html;q=0.5";
const NPM_FORMATS: &str = "application/vnd.npm.install-v1+json, application/json;q=0.5";
const LARGEST_PAGE: u64 = 256 << 20;

pub struct Page {
    url: Url,
    pub text: String,
}

/// A Python index offers this file.
pub struct Link {
    pub url: Url,
    pub is_yanked: bool,
}

impl Fetcher {
    pub fn page(&self, origin: Origin, package: &str) -> Result<Page> {
        self.ask_index(origin, package)?.map_err(|failure| unanswered(package, &failure))
    }

    /// Fails unless the index says for good whether it gives this package.
    pub fn require_answer(&self, origin: Origin, package: &str) -> Result<()> {
        match self.ask_index(origin, package)? {
            Ok(_) | Err(Failure { answer: Answer::Absent | Answer::Refused, .. }) => Ok(()),
            Err(failure) => Err(unanswered(package, &failure)),
        }
    }

    fn ask_index(&self, origin: Origin, package: &str) -> Result<Result<Page, Failure>> {
        let index = self.mirrors.index_of(origin, package)?;
        let (path, formats) = match origin {
            Origin::Npm => (package.replace('/', "%2f"), NPM_FORMATS),
            _ => (format!("{package}/"), PYTHON_FORMATS),
        };
        let address = Address { url: index.join(&path)?, ..index };
        self.http.get(&address, formats, web::Attempts::default(), |url, body| {
            let mut bytes = Vec::new();
            body.take(LARGEST_PAGE).read_to_end(&mut bytes)?;
            Ok(Page { url: url.clone(), text: String::from_utf8_lossy(&bytes).into_owned() })
        })
    }

    /// Asks the index where a file is.
    pub(crate) fn look_up(&self, file: &File) -> Result<Result<Option<Address>, Failure>> {
        let page = match self.ask_index(file.origin, &file.name)? {
            Ok(page) => page,
            Err(failure) => return Ok(Err(failure)),
        };
        let url = match file.origin {
            Origin::Npm => page.tarball(&file.version),
            _ => page.links().into_iter().map(|link| link.url).find(|url| last_segment(url.path()) == file.file_name()),
        };
        let index = self.mirrors.index_of(file.origin, &file.name)?;
        url.map(|url| self.mirrors.address(file.origin, url, Some(&index))).transpose().map(Ok)
    }
}

fn unanswered(package: &str, failure: &Failure) -> Error {
    Error::environment(format!("cannot ask the index about `{package}`\n  {}", failure.reason))
        .hint("check the network, `HTTPS_PROXY` and `--mirror`")
}

impl Page {
    fn tarball(&self, version: &str) -> Option<Url> {
        let package: Value = serde_json::from_str(&self.text).ok()?;
        self.url.join(package["versions"][version]["dist"]["tarball"].as_str()?).ok()
    }

    /// Reads the JSON of PEP 691, or the HTML of PEP 503.
    pub fn links(&self) -> Vec<Link> {
        let link = |address: &str, is_yanked| Some(Link { url: self.url.join(address).ok()?, is_yanked });
        if let Ok(project) = serde_json::from_str::<Value>(&self.text) {
            let files = project["files"].as_array().into_iter().flatten();
            let is_yanked = |file: &Value| file["yanked"] == true || file["yanked"].is_string();
            return files.filter_map(|file| link(file["url"].as_str()?, is_yanked(file))).collect();
        }
        let anchor = |token| match token {
            Token::StartTag(tag) if *tag.name == b"a" => {
                let address = String::from_utf8_lossy(tag.attributes.get(b"href".as_slice())?);
                link(&address, tag.attributes.contains_key(b"data-yanked".as_slice()))
            }
            _ => None,
        };
        Tokenizer::new(&self.text).flatten().filter_map(anchor).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_a_page_give_the_same_links() {
        let html = "<A data-requires-python='>=3' HREF='../../f/a-1.whl?x=1&amp;y=2'>a</A><a data-yanked href=a-2.whl>";
        let json =
            r#"{"files": [{"url": "/f/a-1.whl?x=1&y=2", "yanked": false}, {"url": "a-2.whl", "yanked": "why"}]}"#;
        for text in [html, json] {
            let page = Page { url: Url::parse("https://i.test/simple/a/").unwrap(), text: text.into() };
            let links: Vec<_> = page.links().iter().map(|link| format!("{} {}", link.url, link.is_yanked)).collect();
            assert_eq!(links, ["https://i.test/f/a-1.whl?x=1&y=2 false", "https://i.test/simple/a/a-2.whl true"]);
        }
    }
}
