//! Paths relative to the project, with `/` between their parts. Nothing here looks at the disk.

/// `path` as seen from `folder`, or from the project's root if it begins with `/`. `None` outside the project.
pub fn join(folder: &str, path: &str) -> Option<String> {
    let base = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What the paths below a folder begin with.
pub fn prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}

/// The folder before a glob's first wildcard, and the rest.
pub fn split_glob(pattern: &str) -> (&str, &str) {
    let Some(wildcard) = pattern.find(['*', '?', '{', '[']) else { return (pattern, "") };
    let folder_end = pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1);
    pattern.split_at(folder_end)
}
