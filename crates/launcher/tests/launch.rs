//! The launch, against the fixture that the plugin's tests read too.

use std::path::Path;

use php_serena_launcher::launch::Launch;
use php_serena_launcher::options::Options;
use serde_json::Value;

#[test]
fn the_fixtures_command_line_gives_the_fixture() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../images/php-serena/tests/launch.json");
    let fixture: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let launcher: Vec<String> = serde_json::from_value(fixture["launcher"].clone()).unwrap();
    let options = Options::parse(launcher[1..].iter().map(Into::into)).unwrap().unwrap();
    let launch = Launch {
        workspace: Path::new("/workspace"),
        project: Path::new("/workspace/demo"),
        options: &options,
        launcher,
        phpactor_settings: fixture["phpactor_settings"].clone(),
    };
    assert_eq!(launch.to_json(), fixture);
}
