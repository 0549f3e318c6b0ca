//! Where SELinux is enforcing, a container may read a mounted folder only once that has been relabelled.
//! Every folder that a check mounts is a temporary one of its own, so none of the user's is changed.

/// The arguments of `php-serena`, with `--relabel` if its subcommand mounts folders.
pub fn with_relabel<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    match arguments {
        [subcommand @ ("run" | "query" | "serve" | "warm" | "config" | "doctor"), rest @ ..] => {
            [&[*subcommand, "--relabel"], rest].concat()
        }
        _ => arguments.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::with_relabel;

    #[test]
    fn only_a_subcommand_that_mounts_gets_the_flag() {
        assert_eq!(with_relabel(&["query", "--code", "1"]), ["query", "--relabel", "--code", "1"]);
        assert_eq!(with_relabel(&["call", "--code", "run"]), ["call", "--code", "run"]);
        assert_eq!(with_relabel(&["cache", "list"]), ["cache", "list"]);
    }
}
