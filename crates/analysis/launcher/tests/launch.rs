//! The launch, against the fixture that the plugin's tests read too.

use std::path::Path;

use php_serena_launcher::launch::Launch;
use php_serena_launcher::options::{Options, checked_php_version};
use serde_json::Value;

#[test]
fn the_fixtures_command_line_gives_the_fixture() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../images/php-serena/tests/launch.json");
    let fixture: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let launcher: Vec<String> = serde_json::from_value(fixture["launcher"].clone()).unwrap();
    let mut options = Options::parse(launcher[1..].iter().map(Into::into)).unwrap().unwrap();
    options.php_version = Some("8.4".to_owned());
    let launch = Launch {
        workspace: Path::new("/workspace"),
        project: Path::new("/workspace/demo"),
        options: &options,
        launcher,
        exclusions: vec!["/generated"],
        phpactor_settings: fixture["phpactor_settings"].clone(),
    };
    assert_eq!(launch.to_json(), fixture);
}

#[test]
fn a_reply_limit_is_off_or_has_room_for_a_row() {
    for (limit, is_taken) in [("0", true), ("2000", true), ("1999", false), ("-1", false), ("35k", false)] {
        let parsed = Options::parse([format!("--max-reply-chars={limit}").into()]);
        assert_eq!(parsed.is_ok(), is_taken, "{limit}");
    }
}

#[test]
fn a_php_version_is_a_major_and_a_minor_number() {
    for (version, is_taken) in [("8.4", true), ("10.12", true), ("8", false), ("8.", false), ("8.4.1", false)] {
        assert_eq!(checked_php_version(version.to_owned()).is_ok(), is_taken, "{version}");
    }
}
