//! From a byte offset to its line.

#[derive(Default)]
pub struct LineIndex {
    line_ends: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self { line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    /// Counted from 1.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }
}
