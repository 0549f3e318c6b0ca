//! Which words a file holds, so that only the files that a question concerns are parsed.

use crate::syntax::{is_word_byte, skip_trivia};

/// A hash of a word in lower case. A collision costs a needless parse, and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

impl Word {
    /// Stands for `->$name`, `->{…}` and their like, which can reach a member without spelling it.
    pub const COMPUTED_MEMBER: Self = Self::of("->$");

    /// FNV-1a.
    pub const fn of(word: &str) -> Self {
        let (bytes, mut hash, mut index) = (word.as_bytes(), 0x811c_9dc5_u32, 0);
        while index < bytes.len() {
            hash = (hash ^ bytes[index].to_ascii_lowercase() as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Self(hash)
    }
}

const DECLARING: [Word; 5] =
    [Word::of("class"), Word::of("interface"), Word::of("trait"), Word::of("enum"), Word::of("function")];
const BEFORE_A_METHOD: [Word; 4] = [Word::of("public"), Word::of("protected"), Word::of("private"), Word::of("static")];

const RECENT_WORDS: usize = 512;

#[derive(Debug, Default)]
pub struct Words {
    /// Sorted.
    all: Box<[Word]>,
    /// Every name that the file could declare a class or function of.
    pub declared: Box<[Word]>,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let (mut all, mut declared) = (Vec::new(), Vec::new());
        // Most words are repeats, and this keeps nearly all of those from the sort.
        let mut recent = [None; RECENT_WORDS];
        let (mut previous_end, mut previous) = (0, Word::of(""));
        for (start, spelled) in words_in(text) {
            let (word, end) = (Word::of(spelled), start + spelled.len());
            if DECLARING.contains(&word) && !(&text[previous_end..start] == " " && BEFORE_A_METHOD.contains(&previous))
            {
                let rest = skip_trivia(skip_trivia(&text[end..]).trim_start_matches('&'));
                declared.extend(words_in(rest).next().map(|(_, name)| Word::of(name)));
            }
            if recent[word.0 as usize % RECENT_WORDS].replace(word) != Some(word) {
                all.push(word);
            }
            (previous_end, previous) = (end, word);
        }
        all.extend(has_computed_member(text).then_some(Word::COMPUTED_MEMBER));
        for words in [&mut all, &mut declared] {
            words.sort_unstable();
            words.dedup();
        }
        Self { all: all.into(), declared: declared.into() }
    }

    /// `wanted` is sorted.
    pub fn has_any(&self, wanted: &[Word]) -> bool {
        let (few, many) = if wanted.len() < self.all.len() { (wanted, &*self.all) } else { (&*self.all, wanted) };
        few.iter().any(|word| many.binary_search(word).is_ok())
    }
}

fn has_computed_member(text: &str) -> bool {
    let is_called = |name: &str| name.bytes().find(|byte| !is_word_byte(*byte)) == Some(b'(');
    memchr::memchr2_iter(b'$', b'{', text.as_bytes()).any(|index| {
        let (before, rest) = text.split_at(index);
        before.ends_with("->") || (before.ends_with("::") && (rest.starts_with('{') || is_called(&rest[1..])))
    })
}

/// Each word with its offset.
pub fn words_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| is_word_byte(*byte))?;
        end = bytes[start..].iter().position(|byte| !is_word_byte(*byte)).map_or(bytes.len(), |length| start + length);
        Some((start, &text[start..end]))
    })
}
