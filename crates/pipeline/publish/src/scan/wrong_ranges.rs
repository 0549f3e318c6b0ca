//! Gives a root's policy the exceptions that its runtime is known to need.

use std::path::Path;

use catalog::{Ecosystem, Finding, Severity};
use report::{Result, files};
use serde::Deserialize;
use support::toml_file;
use toml::{Spanned, Value};

use super::exception::Exception;
use super::policy::{FILE, Policy};
use super::{today, versions};

const KNOWN: &str = include_str!("wrong_ranges.toml");
const NEW_POLICY: &str = "# Which findings stop a release.\nformat = 1\n";

/// Adds those for a line of conda's `package` that the policy lacks, and gives their ids.
pub fn add_exceptions(root: &Path, package: &str, line: &str) -> Result<Vec<String>> {
    let policy = Policy::read(root)?;
    let known: Policy = toml_file::parse(KNOWN, "wrong_ranges.toml")?;
    let is_missing = |exception: &&Exception| {
        let finding = wrong_finding(exception, package, line);
        finding.is_some_and(|finding| policy.exception_for(&finding, today()).is_err())
    };
    let missing: Vec<&Exception> = known.exceptions.iter().filter(is_missing).collect();
    if !missing.is_empty() {
        let path = root.join(FILE);
        let (text, target) = match path.exists() {
            // Roots can share a policy through a link.
            true => (toml_file::read_text(&path)?, fs_err::canonicalize(&path)?),
            false => (NEW_POLICY.to_owned(), path),
        };
        files::write(&target, extended(text, &missing)?)?;
    }
    Ok(missing.iter().map(|exception| exception.id.clone()).collect())
}

/// What a scan says of the line's first unaffected version, if the exception is for that line.
fn wrong_finding(exception: &Exception, package: &str, line: &str) -> Option<Finding> {
    let version = exception.unaffected_from.iter().find(|first| versions::line(first) == line)?;
    let finding = Finding {
        ecosystem: Ecosystem::Conda,
        package: package.to_owned(),
        version: version.clone(),
        id: exception.id.replace("CVE", &format!("BIT-{package}")),
        aliases: vec![exception.id.clone()],
        severity: Severity::High,
        malicious: false,
        fixed_in: Vec::new(),
        exception: None,
    };
    exception.is_for_package_of(&finding).then_some(finding)
}

/// Keeps every byte that is there, and the file's way to write exceptions and to end lines.
fn extended(mut text: String, exceptions: &[&Exception]) -> Result<String> {
    #[derive(Deserialize)]
    struct Layout {
        exception: Option<Spanned<Value>>,
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let start = toml_file::parse::<Layout>(&text, FILE)?.exception.map(|list| list.span().start);
    let all_keys = exceptions.iter().map(|exception| keys(exception));
    // TOML lets no `[[exception]]` follow `exception = […]`.
    if let Some(bracket) = start.filter(|start| !text[*start..].starts_with("[[")) {
        let tables: String = all_keys.map(|keys| format!("{ending}  {{ {} }},", keys.join(", "))).collect();
        text.insert_str(bracket + 1, &tables);
        return Ok(text);
    }
    if !text.ends_with('\n') {
        text += ending;
    }
    text.extend(all_keys.map(|keys| format!("{ending}[[exception]]{ending}{}{ending}", keys.join(ending))));
    Ok(text)
}

fn keys(Exception { id, package, unaffected_from, reason, .. }: &Exception) -> [String; 4] {
    let values: [(&str, Value); 4] = [
        ("id", id.as_str().into()),
        ("package", package.as_deref().unwrap_or_default().into()),
        ("unaffected-from", unaffected_from.clone().into()),
        ("reason", reason.as_str().into()),
    ];
    values.map(|(key, value)| format!("{key} = {value}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HTML_PARSER: &str = "CVE-2026-15308";

    #[test]
    fn a_line_gets_only_its_own_exceptions_and_each_once() {
        let root = tempfile::tempdir().unwrap();
        let add = |package, line| add_exceptions(root.path(), package, line).unwrap();
        assert!(
            add("nodejs", "3.13").is_empty() && add("python", "3.1").is_empty() && add("python", "3.15").is_empty()
        );
        assert!(!root.path().join(FILE).exists());
        assert_eq!(add("python", "3.13"), [HTML_PARSER]);
        assert!(add("python", "3.13").is_empty() && add("python", "3.14").is_empty());
        assert_eq!(add("python", "3.12"), ["CVE-2026-4786", "CVE-2026-6100", "CVE-2026-9669", "CVE-2026-3298"]);
        assert_eq!(Policy::read(root.path()).unwrap().exceptions.len(), 5);
    }

    #[test]
    fn a_users_policy_keeps_every_byte_in_each_form_and_stays_behind_its_link() {
        let own = "id = 'A-1', reason = 'r', expires = 2999-01-01";
        let forms = [
            "format = 1 # Ours.".to_owned(),
            "format = 1\nexception = []\nblock = ['high']\n".to_owned(),
            format!("exception = [{{ {own} }}]\nformat = 1"),
            format!("# é [[exception]]\nformat = 1\n'exception' = [ # Ours.\n  {{ {own} }},\n]\n"),
            format!("format = 1\n\n# Ours.\n  [[ exception ]]\n{}\n# The end", own.replace(", ", "\n")),
        ];
        for before in forms.iter().flat_map(|form| [form.clone(), format!("\u{feff}{}", form.replace('\n', "\r\n"))]) {
            let root = tempfile::tempdir().unwrap();
            let shared = root.path().join("shared.toml");
            fs_err::write(&shared, &before).unwrap();
            fs_err::os::unix::fs::symlink(&shared, root.path().join(FILE)).unwrap();
            assert_eq!(add_exceptions(root.path(), "python", "3.12").unwrap().len(), 5, "{before}");
            assert!(add_exceptions(root.path(), "python", "3.12").unwrap().is_empty(), "{before}");

            let after = fs_err::read_to_string(&shared).unwrap();
            let kept = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
            assert!(after.ends_with(&before[kept..]), "{after}");
            let crlf = if before.contains('\r') { after.matches('\n').count() } else { 0 };
            assert_eq!(after.matches("\r\n").count(), crlf, "{after}");
        }
    }

    #[test]
    fn a_users_own_exception_counts_only_where_it_holds() {
        for (keys, expected) in [
            ("id = 'BIT-python-2026-15308', expires = 2999-01-01", &[][..]),
            ("id = 'CVE-2026-15308', package = 'python', expires = 2999-01-01", &[]),
            ("id = 'CVE-2026-15308', expires = 2020-01-01", &[HTML_PARSER]),
            ("id = 'CVE-2026-15308', package = 'debian:python3.13', expires = 2999-01-01", &[HTML_PARSER]),
        ] {
            let root = tempfile::tempdir().unwrap();
            let policy = format!("format = 1\nexception = [{{ {keys}, reason = 'r' }}]");
            fs_err::write(root.path().join(FILE), policy).unwrap();
            assert_eq!(add_exceptions(root.path(), "python", "3.13").unwrap(), expected, "{keys}");
        }
    }

    #[test]
    fn this_projects_policy_has_those_of_its_python() {
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
        let python = locks::Locked::read(&project, "python", names::Platform::MACHINE).unwrap();
        let line = versions::line(&python.package_file("python").unwrap().version);
        let copy = tempfile::tempdir().unwrap();
        fs_err::copy(project.join(FILE), copy.path().join(FILE)).unwrap();
        assert_eq!(add_exceptions(copy.path(), "python", line).unwrap(), [""; 0]);
    }
}
