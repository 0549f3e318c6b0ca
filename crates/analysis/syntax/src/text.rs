//! PHP's words, white space and comments, as far as they can be told without parsing.

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// PHP takes any byte above 127 for a letter.
pub fn is_word_byte(byte: u8) -> bool {
    // Every byte of a project is asked, and a table is several times as quick as the tests.
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0_u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

pub fn is_identifier(text: &str) -> bool {
    text.bytes().next().is_some_and(|first| !first.is_ascii_digit()) && text.bytes().all(is_word_byte)
}

/// Each word with its offset.
pub fn words_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let mut end = 0;
    std::iter::from_fn(move || {
        let gap = bytes[end..].iter().position(|byte| is_word_byte(*byte))?;
        let start = end + gap;
        let length = bytes[start..].iter().take_while(|byte| is_word_byte(**byte)).count();
        end = start + length;
        Some((start, &text[start..end]))
    })
}

/// The white space at the start of the line that holds `offset`.
pub fn indentation_at(text: &str, offset: u32) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn line_start(text: &str, offset: u32) -> usize {
    text[..offset as usize].rfind('\n').map_or(0, |newline| newline + 1)
}

/// What follows the white space and comments at the start of `code`.
pub fn skip_trivia(mut code: &str) -> &str {
    loop {
        code = code.trim_start();
        let end = if code.starts_with("/*") {
            "*/"
        } else if code.starts_with("//") || (code.starts_with('#') && !code.starts_with("#[")) {
            "\n"
        } else {
            return code;
        };
        code = code.split_once(end).map_or("", |(_, rest)| rest);
    }
}
