//! Which words a file holds, so that only the files that a question concerns are parsed.

use syntax::text::{is_word_byte, skip_trivia, words_in};

/// A hash of a word in lower case. A collision costs a needless parse, and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

impl Word {
    /// Stands for `->$name`, `->{…}` and their like, which can reach a member without spelling it.
    pub const COMPUTED_MEMBER: Self = Self::of("->$");
    /// Stands for `new $class` and `new (…)`, which can call a constructor without spelling its class.
    pub const COMPUTED_CLASS: Self = Self::of("new $");

    /// By the 32-bit FNV-1a hash.
    pub const fn of(word: &str) -> Self {
        const OFFSET_BASIS: u32 = 0x811c_9dc5;
        const PRIME: u32 = 0x0100_0193;
        let bytes = word.as_bytes();
        let mut hash = OFFSET_BASIS;
        let mut index = 0;
        while index < bytes.len() {
            hash ^= bytes[index].to_ascii_lowercase() as u32;
            hash = hash.wrapping_mul(PRIME);
            index += 1;
        }
        Self(hash)
    }
}

/// In order, and without repeats.
pub fn sorted(words: impl IntoIterator<Item = Word>) -> Vec<Word> {
    let mut words = Vec::from_iter(words);
    words.sort_unstable();
    words.dedup();
    words
}

const DECLARING: [Word; 5] =
    [Word::of("class"), Word::of("interface"), Word::of("trait"), Word::of("enum"), Word::of("function")];
const BEFORE_A_METHOD: [Word; 4] = [Word::of("public"), Word::of("protected"), Word::of("private"), Word::of("static")];

const NEW: Word = Word::of("new");

const RECENT_WORDS: usize = 512;

#[derive(Debug, Default)]
pub struct Words {
    /// Sorted.
    pub all: Box<[Word]>,
    /// Every name that the file could declare a class or function of.
    pub declared: Box<[Word]>,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let mut all = Vec::new();
        let mut declared = Vec::new();
        // Most words are repeats, and this keeps nearly all of those from the sort.
        let mut recent = [None; RECENT_WORDS];
        let mut previous = Word::of("");
        let mut previous_end = 0;
        for (start, spelled) in words_in(text) {
            let word = Word::of(spelled);
            let end = start + spelled.len();
            if DECLARING.contains(&word) {
                let is_method = BEFORE_A_METHOD.contains(&previous) && &text[previous_end..start] == " ";
                if !is_method {
                    declared.extend(declared_name(&text[end..]));
                }
            }
            if word == NEW && text[end..].trim_start().starts_with(['$', '(']) {
                all.push(Word::COMPUTED_CLASS);
            }
            let slot = &mut recent[word.0 as usize % RECENT_WORDS];
            if *slot != Some(word) {
                *slot = Some(word);
                all.push(word);
            }
            previous = word;
            previous_end = end;
        }
        if has_computed_member(text) {
            all.push(Word::COMPUTED_MEMBER);
        }
        Self { all: sorted(all).into(), declared: sorted(declared).into() }
    }

    /// `wanted` is sorted.
    pub fn has_any(&self, wanted: &[Word]) -> bool {
        let (few, many) = if wanted.len() < self.all.len() { (wanted, &*self.all) } else { (&*self.all, wanted) };
        few.iter().any(|word| many.binary_search(word).is_ok())
    }
}

/// The name after a keyword such as `class`. A function that returns a reference has `&` in between.
fn declared_name(after_keyword: &str) -> Option<Word> {
    let after_ampersand = skip_trivia(after_keyword).trim_start_matches('&');
    let (_, name) = words_in(skip_trivia(after_ampersand)).next()?;
    Some(Word::of(name))
}

/// The words that stand where a parent class or an interface can, or are imported under an alias, in order.
/// It may have too many, and must never lack one.
pub(crate) fn possible_supertypes(text: &str) -> Vec<Word> {
    const EXTENDS: Word = Word::of("extends");
    const IMPLEMENTS: Word = Word::of("implements");
    const AS: Word = Word::of("as");

    let mut found = Vec::new();
    let mut previous = Word::of("");
    let mut rest = text;
    for (start, spelled) in words_in(text) {
        // Looking past a run of comments from each word in it would take its square, so those all count.
        if start < text.len() - rest.len() {
            found.push(Word::of(spelled));
            continue;
        }
        rest = skip_trivia(&text[start + spelled.len()..]);
        let next = words_in(rest).next().map(|(_, next)| Word::of(next));
        let ends_a_name_in_header = rest.starts_with(['{', ',']) || matches!(next, Some(IMPLEMENTS | AS));
        let word = Word::of(spelled);
        // A header that is still being typed has no end.
        if !text[..start].ends_with('$') && (ends_a_name_in_header || matches!(previous, EXTENDS | IMPLEMENTS)) {
            found.push(word);
        }
        previous = word;
    }
    sorted(found)
}

fn has_computed_member(text: &str) -> bool {
    let is_called = |name: &str| name.bytes().find(|byte| !is_word_byte(*byte)) == Some(b'(');
    memchr::memchr2_iter(b'$', b'{', text.as_bytes()).any(|index| {
        let (before, rest) = text.split_at(index);
        before.ends_with("->") || (before.ends_with("::") && (rest.starts_with('{') || is_called(&rest[1..])))
    })
}
