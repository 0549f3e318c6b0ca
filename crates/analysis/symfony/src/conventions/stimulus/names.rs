//! How Stimulus spells one name in a file's path, in HTML and in JavaScript.

/// `admin/user_card` gives `admin--user-card`.
pub fn identifier(name: &str) -> String {
    name.trim_start_matches('@').replace('_', "-").replace('/', "--")
}

/// `max-length` gives `maxLength`.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut characters = word.chars();
        if let Some(initial) = characters.next() {
            joined.extend(initial.to_uppercase());
            joined.extend(characters);
        }
    }
    joined
}
