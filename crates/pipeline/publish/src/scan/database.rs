//! Reads a database of advisories for what the scanner does not tell of it, or would miss in it.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use catalog::{Ecosystem, python_name};
use jiff::civil::Date;
use report::{Error, Result, files};
use serde::Deserialize;
use serde_json::Value;

use super::osv::{self, OsvPackage};
use super::versions;

pub(super) struct Survey {
    /// The day of the newest advisory for the ecosystem, since a file's own time changes with every copy. `None` when
    /// the database cannot speak for the packages.
    pub newest: Option<Date>,
    /// An advisory that is no JSON, which the scanner passes over.
    pub damaged: Option<String>,
    /// The advisories that name one of the packages, as the scanner needs them spelled.
    relevant: Vec<Value>,
    /// Whether one of those differs from the database's.
    pub is_respelled: bool,
}

#[derive(Deserialize)]
struct Summary {
    modified: String,
    affected: Vec<Subject>,
}

#[derive(Deserialize)]
struct Subject {
    /// An advisory can name a commit instead.
    #[serde(default)]
    package: OsvPackage,
}

/// An ecosystem's packages, by their names in [`spelling`].
type Versions<'a> = BTreeMap<String, Vec<&'a str>>;

pub(super) fn path(folder: &Path, ecosystem: Ecosystem) -> PathBuf {
    folder.join("osv-scanner").join(osv::database_of(ecosystem)).join("all.zip")
}

impl Survey {
    pub fn of(database: &Path, ecosystem: Ecosystem, packages: &BTreeSet<OsvPackage>, today: Date) -> Result<Self> {
        let mut survey = Self { newest: None, damaged: None, relevant: Vec::new(), is_respelled: false };
        let Some(first) = packages.first() else { return Ok(survey) };
        let mut held = Versions::new();
        for package in packages {
            held.entry(spelling(ecosystem, &package.name)).or_default().push(&package.version);
        }
        // Each runtime has many advisories, so a database with none for it is only a part.
        let mut unseen: BTreeSet<&String> = held.keys().filter(|_| ecosystem == Ecosystem::Conda).collect();

        let unreadable = |error| Error::environment(format!("cannot read `{}`: {error}", database.display()));
        let file = std::io::BufReader::new(fs_err::File::open(database)?);
        let mut archive = zip::ZipArchive::new(file).map_err(unreadable)?;
        let mut content = Vec::new();
        for index in 0..archive.len() {
            content.clear();
            let mut entry = archive.by_index(index).map_err(unreadable)?;
            entry.read_to_end(&mut content)?;
            let Summary { modified, affected } = match serde_json::from_slice(&content) {
                Ok(summary) => summary,
                Err(error) => {
                    let name = entry.name().map_err(unreadable)?;
                    if !error.is_data() && name.ends_with(".json") && !name.starts_with("__MACOSX/") {
                        survey.damaged = Some(name.to_string());
                    }
                    continue;
                }
            };
            let day = modified.split('T').next().and_then(|day| day.parse::<Date>().ok()).filter(|day| *day <= today);
            let mut is_relevant = false;
            for subject in affected.iter().filter(|subject| first.is_in_ecosystem_of(&subject.package)) {
                unseen.remove(&subject.package.name);
                survey.newest = survey.newest.max(day);
                is_relevant |= held.contains_key(&spelling(ecosystem, &subject.package.name));
            }
            if let Some(advisory) = is_relevant.then(|| serde_json::from_slice(&content).ok()).flatten() {
                let respelled = respell(&advisory, ecosystem, first, &held);
                survey.is_respelled |= respelled != advisory;
                survey.relevant.push(respelled);
            }
        }
        survey.newest = survey.newest.filter(|_| unseen.is_empty());
        Ok(survey)
    }

    /// Writes the relevant advisories as a database of their own.
    pub fn write(&self, database: &Path) -> Result<()> {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (index, advisory) in self.relevant.iter().enumerate() {
            archive.start_file(format!("{index}.json"), options).map_err(std::io::Error::from)?;
            archive.write_all(advisory.to_string().as_bytes())?;
        }
        files::write(database, archive.finish().map_err(std::io::Error::from)?.into_inner())
    }
}

/// The scanner normalises the name of a Python package, and not the one in an advisory.
fn spelling(ecosystem: Ecosystem, name: &str) -> String {
    if ecosystem == Ecosystem::Pypi { python_name(name) } else { name.to_owned() }
}

/// The scanner compares names and listed versions as text, and reads a score only at an advisory's top.
fn respell(advisory: &Value, ecosystem: Ecosystem, sample: &OsvPackage, held: &Versions<'_>) -> Value {
    let mut advisory = advisory.clone();
    let mut scores = Vec::new();
    for affected in advisory["affected"].as_array_mut().into_iter().flatten() {
        let package = OsvPackage::deserialize(&affected["package"]).unwrap_or_default();
        let name = spelling(ecosystem, &package.name);
        let Some(ours) = held.get(&name).filter(|_| sample.is_in_ecosystem_of(&package)) else { continue };
        affected["package"]["name"] = name.into();
        for listed in affected.get_mut("versions").and_then(Value::as_array_mut).into_iter().flatten() {
            let text = listed.as_str().unwrap_or_default();
            let is_equal = |version: &&&str| versions::compare(ecosystem, text, version).is_some_and(Ordering::is_eq);
            if let Some(version) = ours.iter().find(is_equal).filter(|_| !ours.contains(&text)) {
                *listed = (*version).into();
            }
        }
        scores.extend(affected["severity"].as_array().into_iter().flatten().cloned());
    }
    if !scores.is_empty() {
        scores.extend(advisory["severity"].as_array().into_iter().flatten().cloned());
        advisory["severity"] = scores.into();
    }
    advisory
}
