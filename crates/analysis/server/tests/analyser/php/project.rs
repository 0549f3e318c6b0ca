use std::collections::BTreeMap;

use php_serena_analyser::Analyser;
use php_serena_analyser::protocol::{
    Change, Deletion, FileRange, Position, References, Relation, Reply, Request, Rewrite, Selector,
};

pub const BUILTINS: &str = "<?php
interface Countable { function count(): int; }
interface JsonSerializable { function jsonSerialize(): mixed; }
interface UnitEnum { static function cases(): array; }
interface BackedEnum extends UnitEnum { static function from($value): static; }
class stdClass {} class Override {} class Closure {} class ReflectionClass {}
function array_map(?callable $callback, array $array): array {}
function call_user_func(callable $callback, ...$args) {} function call_user_func_array(callable $callback, array $args) {}
function strlen(string $string): int {}";

pub struct Project {
    pub folder: tempfile::TempDir,
    pub index: Analyser,
    texts: BTreeMap<String, String>,
    marked: BTreeMap<String, String>,
    pub symbol: (Position, String),
}

fn unmarked(text: &str) -> String {
    text.replace(['«', '»', '‹', '›'], "")
}

impl Project {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let marked: BTreeMap<_, _> =
            files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect();
        let texts: BTreeMap<_, _> = marked.iter().map(|(path, text)| (path.clone(), unmarked(text))).collect();
        for (path, text) in &texts {
            std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let (before, rest) = files[0].1.split_once('«').unwrap_or(("", "»"));
        let position = Position { file: files[0].0.to_owned(), offset: unmarked(before).len() as u32 };
        let symbol = (position, unmarked(rest.split_once('»').unwrap().0));
        let index = crate::start(folder.path(), BUILTINS);
        Self { folder, index, texts, marked, symbol }
    }

    pub fn script(code: &str) -> Self {
        Self::of(&[("main.php", &format!("<?php {code}"))])
    }

    pub fn position_of(&self, file: &str, text: &str) -> Position {
        Position { file: file.to_owned(), offset: self.texts[file].find(text).unwrap() as u32 }
    }

    fn selector(&self) -> Selector {
        let (position, name) = self.symbol.clone();
        Selector::At { position, name }
    }

    /// `request` is `Request::References` or `Request::Implementations`.
    pub fn find(&mut self, request: fn(Selector) -> Request) -> References {
        let Reply::References(found) = self.index.answer(request(self.selector())).unwrap() else { panic!() };
        found.answer
    }

    pub fn deletion(&mut self) -> Deletion {
        let Reply::Deletion(found) = self.index.answer(Request::Deletion(self.selector())).unwrap() else { panic!() };
        found.answer
    }

    pub fn rename(&mut self, new_name: &str) -> Result<Change, String> {
        self.change(Request::Rename { symbol: self.selector(), new_name: new_name.to_owned() })
    }

    pub fn change(&mut self, request: Request) -> Result<Change, String> {
        match self.index.answer(request).unwrap() {
            Reply::Rename(rename) => Ok(rename.answer.change),
            Reply::Change(change) => Ok(change.answer),
            Reply::Refused(reason) => Err(reason),
            other => panic!("{other:?}"),
        }
    }

    /// Each relative of the marked symbol as `NAME: SOURCE`, and then each uncertain place as `?: SOURCE`.
    pub fn related(&mut self, relation: Relation) -> Vec<String> {
        let request = Request::Relate { symbol: self.selector(), relation };
        let Reply::Related(found) = self.index.answer(request).unwrap() else { panic!("it was refused") };
        let found = found.answer;
        let line_at = |place: &FileRange| {
            let text = &self.texts[&place.file];
            let start = text[..place.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
            text[start..].lines().next().unwrap().trim()
        };
        let relatives = found.relatives.iter().map(|relative| match &relative.place {
            Some(place) => format!("{}: {}", relative.name, line_at(place)),
            None => relative.name.clone(),
        });
        relatives.chain(found.uncertain.iter().map(|uncertain| format!("?: {}", line_at(&uncertain.range)))).collect()
    }

    pub fn rewritten(&mut self, rewrite: Rewrite) -> Result<(BTreeMap<String, String>, Change), String> {
        self.changed(Request::Rewrite(rewrite))
    }

    pub fn changed(&mut self, request: Request) -> Result<(BTreeMap<String, String>, Change), String> {
        let change = self.change(request)?;
        Ok((self.with(change.edits.iter().map(|edit| (edit.range.clone(), edit.text.clone())).collect()), change))
    }

    /// Each file with these places replaced.
    fn with(&self, mut places: Vec<(FileRange, String)>) -> BTreeMap<String, String> {
        let mut texts = self.texts.clone();
        places.sort();
        for (place, text) in places.into_iter().rev() {
            texts.get_mut(&place.file).unwrap().replace_range(place.start as usize..place.end as usize, &text);
        }
        texts
    }

    pub fn renamed(&mut self, new_name: &str) -> (BTreeMap<String, String>, Change) {
        self.changed(Request::Rename { symbol: self.selector(), new_name: new_name.to_owned() }).unwrap()
    }

    /// A rename changes exactly what is marked, and is uncertain of exactly what is marked.
    #[track_caller]
    pub fn check(&mut self) {
        self.check_rename_of(self.selector());
    }

    #[track_caller]
    pub fn check_rename_of(&mut self, symbol: Selector) {
        let (renamed, change) = self.changed(Request::Rename { symbol, new_name: "Fresh".to_owned() }).unwrap();
        let doubted = change.uncertain.iter().map(|uncertain| {
            let place = &uncertain.range;
            (place.clone(), format!("‹{}›", &self.texts[&place.file][place.start as usize..place.end as usize]))
        });
        let doubted = self.with(doubted.collect());
        for (path, marked) in &self.marked {
            let parts = marked
                .split('«')
                .map(|part| part.split_once('»').map_or(part.to_owned(), |(_, rest)| format!("Fresh{rest}")));
            assert_eq!(renamed[path], unmarked(&parts.collect::<String>()));
            assert_eq!(doubted[path], marked.replace(['«', '»'], ""), "{:?}", change.uncertain);
        }
    }
}

#[track_caller]
pub fn check(code: &str) {
    Project::script(code).check();
}

#[track_caller]
pub fn refused(code: &str, new_name: &str, reason: &str) {
    assert_eq!(Project::script(code).rename(new_name).err().as_deref(), Some(reason));
}
