//! A text that knows where in the project's files each part of it is written.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use php_ast::Span;
use serde::{Serialize, Serializer};

/// Texts are compared by their content alone, wherever they are written.
#[derive(Debug, Clone, Default)]
pub struct Text(Arc<Spelling>);

#[derive(Debug, Default)]
struct Spelling {
    content: String,
    /// These are in order. A part that a convention derives has no piece.
    pieces: Vec<Piece>,
}

/// A part of a text, and the bytes that stand for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    /// Which bytes of the text it is.
    pub part: Range<usize>,
    pub file: Arc<str>,
    pub span: Span,
    /// The file has these very bytes, and not an escape for them.
    pub is_verbatim: bool,
    /// The constants and parameters through which it was read, each as its use spells it.
    pub holders: Vec<Text>,
}

impl Piece {
    /// Whether `next` goes on where this ends, both in the text and in the file.
    pub(super) fn is_continued_by(&self, next: &Self) -> bool {
        self.part.end == next.part.start && self.span.end == next.span.start && self.file == next.file
    }

    pub(super) fn extend_to(&mut self, next: &Self) {
        self.part.end = next.part.end;
        self.span.end = next.span.end;
        self.is_verbatim &= next.is_verbatim;
    }

    /// Gives what lies inside `range` of the text, counted from the start of that. An escape cannot be divided.
    fn inside(&self, range: &Range<usize>) -> Option<Self> {
        let part = self.part.start.max(range.start)..self.part.end.min(range.end);
        if part != self.part && !self.is_verbatim {
            return None;
        }
        let start = self.span.start + (part.start - self.part.start) as u32;
        let end = self.span.end - (self.part.end - part.end) as u32;
        Some(Self {
            part: part.start - range.start..part.end - range.start,
            span: Span::new(start, end),
            ..self.clone()
        })
    }
}

impl Text {
    pub(super) fn of_pieces(content: String, pieces: Vec<Piece>) -> Self {
        Self(Arc::new(Spelling { content, pieces }))
    }

    /// Makes a text for which all of `span` stands.
    pub fn written(file: impl Into<Arc<str>>, span: Span, content: &str) -> Self {
        let is_verbatim = span.len() as usize == content.len();
        Self::of_pieces(
            content.to_owned(),
            vec![Piece { part: 0..content.len(), file: file.into(), span, is_verbatim, holders: Vec::new() }],
        )
    }

    pub fn joined<'t>(parts: impl IntoIterator<Item = &'t Self>) -> Self {
        let mut joined = Spelling::default();
        for Self(next) in parts {
            let shift = joined.content.len();
            for piece in &next.pieces {
                joined.pieces.push(Piece { part: piece.part.start + shift..piece.part.end + shift, ..piece.clone() });
            }
            joined.content += &next.content;
        }
        Self(Arc::new(joined))
    }

    /// Gives a slice of this text its pieces. Any other string, such as a default, is written nowhere.
    pub fn part(&self, slice: &str) -> Self {
        let Some(range) = range_in(self, slice) else { return slice.into() };
        if range.len() == self.len() {
            return self.clone();
        }
        let first = self.pieces().partition_point(|piece| piece.part.end <= range.start);
        let touched = self.pieces()[first..].iter().take_while(|piece| piece.part.start < range.end);
        let pieces = touched.filter_map(|piece| piece.inside(&range)).collect();
        Self::of_pieces(slice.to_owned(), pieces)
    }

    pub fn replaced(&self, pattern: &str, replacement: &Self) -> Self {
        let parts: Vec<Self> = self.split(pattern).map(|part| self.part(part)).collect();
        Self::joined(parts.iter().flat_map(|part| [replacement, part]).skip(1))
    }

    /// Makes another spelling of the same name, for which the same bytes stand.
    pub fn normalised(&self, content: String) -> Self {
        if content == self.as_str() {
            return self.clone();
        }
        let whole = self.whole().map(|whole| Piece { part: 0..content.len(), is_verbatim: false, ..whole });
        Self::of_pieces(content, Vec::from_iter(whole))
    }

    /// Notes that the text was read from a constant or a parameter, whose name is written at that use.
    pub fn through(&self, holder: &Self) -> Self {
        let mut pieces = self.0.pieces.clone();
        pieces.iter_mut().for_each(|piece| piece.holders.push(holder.clone()));
        Self::of_pieces(self.0.content.clone(), pieces)
    }

    pub fn as_str(&self) -> &str {
        &self.0.content
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0.pieces
    }

    /// Gives the longest end of the text that is written in one run of bytes.
    pub fn last_run(&self) -> Option<Piece> {
        let mut earlier = self.pieces().iter().rev();
        let mut run = earlier.next().filter(|last| last.part.end == self.len())?.clone();
        for piece in earlier {
            if !piece.is_continued_by(&run) {
                break;
            }
            let rest = std::mem::replace(&mut run, piece.clone());
            run.extend_to(&rest);
        }
        Some(run)
    }

    /// Gives the bytes of a text that is written in one run.
    pub fn whole(&self) -> Option<Piece> {
        self.last_run().filter(|run| run.part.start == 0)
    }
}

/// Finds a slice in the string that it was cut from.
pub(super) fn range_in(whole: &str, slice: &str) -> Option<Range<usize>> {
    let start = slice.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    let end = start + slice.len();
    (end <= whole.len()).then_some(start..end)
}

impl From<String> for Text {
    fn from(content: String) -> Self {
        Self::of_pieces(content, Vec::new())
    }
}

impl From<&str> for Text {
    fn from(content: &str) -> Self {
        content.to_owned().into()
    }
}

impl From<&String> for Text {
    fn from(content: &String) -> Self {
        content.clone().into()
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<Other: AsRef<str> + ?Sized> PartialEq<Other> for Text {
    fn eq(&self, other: &Other) -> bool {
        self.as_str() == other.as_ref()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
