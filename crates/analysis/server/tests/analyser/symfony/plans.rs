//! Asks for the conventions' part of a rename, and carries it out. PHP's own side stays as it is.

use ::symfony::Models;
use ::symfony::rename::{self, RenamedClass, RenamedMember};
use php_serena_analyser::protocol::{Reply, Request, Selector};
use proptest::test_runner::{Config, RngSeed};
use source::{Change, Files, Project, Refusable, Uncertain};

use super::application::Application;

pub fn seeded() -> Config {
    Config { cases: 48, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() }
}

impl Application {
    pub fn with_models<T>(&self, ask: impl FnOnce(&mut Models<'_>) -> T) -> T {
        // Whichever test comes first builds the pool of all.
        _ = rayon::ThreadPoolBuilder::new().stack_size(syntax::STACK_BYTES).build_global();
        let builtins = || Ok::<_, ()>(crate::php::project::BUILTINS.to_owned());
        let files = Files::open(Project::new(self.root().to_owned(), &[]), builtins).unwrap();
        ask(&mut Models::new(&::symfony::php_model(&files)))
    }

    pub fn plan(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> Refusable<Change> {
        self.with_models(|models| rename::name(models, kind, old, new, within))
    }

    /// The class is in `src/`, and its file follows its name.
    pub fn plan_class(&self, old: &str, new: &str) -> Refusable<Change> {
        let file_of = |class: &str| format!("src/{}.php", class.rsplit('\\').next().unwrap());
        let class = RenamedClass { old: old.into(), new: new.into(), file: file_of(old), new_file: Some(file_of(new)) };
        self.with_models(|models| rename::class(models, &class))
    }

    /// `owner` is the short name of a class in `src/`, or the path of a script.
    pub fn plan_members(&self, owner: &str, renames: &[(&str, &str)]) -> Refusable<Change> {
        let (file, classes) = match owner.ends_with(".js") {
            true => (owner.to_owned(), Vec::new()),
            false => (format!("src/{owner}.php"), vec![format!("App\\{owner}")]),
        };
        let member = |&(old, new): &(&str, &str)| RenamedMember {
            old: old.into(),
            new: new.into(),
            files: [file.clone()].into(),
            classes: classes.iter().cloned().collect(),
        };
        self.with_models(|models| rename::members(models, &Vec::from_iter(renames.iter().map(member))))
    }

    pub fn refusal(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> String {
        self.plan(kind, old, new, within).unwrap_err()
    }

    pub fn rename(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> Vec<String> {
        self.carry_out(self.plan(kind, old, new, within))
    }

    /// Gives a line for each uncertain place, with its sort and its file.
    pub fn carry_out(&self, change: Refusable<Change>) -> Vec<String> {
        let change = change.unwrap();
        for edit in change.edits.iter().rev() {
            let path = self.root().join(&edit.range.file);
            let mut bytes = std::fs::read(&path).unwrap();
            bytes.splice(edit.range.bytes(), edit.text.bytes());
            std::fs::write(path, bytes).unwrap();
        }
        for (from, to) in &change.moves {
            let to = self.root().join(to);
            std::fs::create_dir_all(to.parent().unwrap()).unwrap();
            std::fs::rename(self.root().join(from), to).unwrap();
        }
        let mut lines = Vec::new();
        for sort in ["left", "uncertain", "cautions"] {
            let places = change.uncertain.iter().filter(|place| sort_of(place) == sort);
            let mut of_sort: Vec<String> = places.map(|place| format!("{sort} {}", place.range.file)).collect();
            of_sort.sort();
            lines.extend(of_sort);
        }
        lines
    }

    /// Carries out a whole rename of a field or a symbol, and gives the reason of each uncertain place.
    pub fn rename_whole(&self, old: &str, new: &str) -> Vec<String> {
        let request = match old.strip_prefix("field ") {
            Some(field) => Request::RenameField { old: field.to_owned(), new: new.to_owned() },
            None => Request::Rename { symbol: named(old), new_name: new.to_owned() },
        };
        let change = match self.answer(request) {
            Reply::Change(change) => change.answer,
            Reply::Rename(rename) => rename.answer.change,
            other => panic!("{other:?}"),
        };
        let reasons = change.uncertain.iter().map(|place| place.reason.clone()).collect();
        self.carry_out(Ok(change));
        reasons
    }

    pub fn can_delete(&self, symbol: &str) -> bool {
        let Reply::Deletion(found) = self.answer(Request::Deletion(named(symbol))) else { panic!("{symbol}") };
        found.answer.is_safe()
    }

    pub fn answer(&self, request: Request) -> Reply {
        crate::start(self.root(), crate::php::project::BUILTINS).answer(request).unwrap()
    }

    #[track_caller]
    pub fn assert_has(&self, file: &str, text: &str) {
        let content = self.read(file);
        assert!(content.contains(text), "`{text}` is not in {content}");
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.root().join(file)).unwrap()
    }
}

fn named(name: &str) -> Selector {
    Selector::Named { name: name.to_owned(), file: None }
}

fn sort_of(place: &Uncertain) -> &'static str {
    match place.replacement {
        Some(_) => "uncertain",
        None if place.reason.starts_with("by convention") => "left",
        None => "cautions",
    }
}

/// As an editor on Windows saves it.
pub fn with_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
