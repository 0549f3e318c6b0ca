//! The image says its version of PHP in a variable. PHP itself judges what follows from that.

use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, must_contain, same_json};

/// Line 3 is deprecated since PHP 8.4, and line 4 since 8.5.
const SOURCE: &str = "<?php\n\necho lcg_value() < 2;\nxml_parser_free(xml_parser_create());\n";

const DEPRECATED_BY_PHP: &str = r"php old.php 2>&1 | sed -n 's/.*Deprecated.* on line //p' | jq --slurp .";
const DEPRECATED_BY_SERVER: &str = "sorted({row['line'] for row in s.lsp.diagnostics(['old.php'], min_severity=4) if 'deprecated' in row['message'].lower()})";

pub fn told(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::empty()?);
    context.checkout.write("old.php", SOURCE)?;
    let shell = |script| context.subject.shell(&context.checkout.root, false, script);
    let version = shell(r#"php -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;'"#)?;
    let deprecated: Vec<u32> = serde_json::from_str(&shell(DEPRECATED_BY_PHP)?)?;

    let mut session = context.start(&["--languages", "php"])?;
    must_contain("the instructions", &session.instructions.text(), &format!("has PHP {version} "))?;
    // PHPactor is not told, since it runs on that PHP.
    if context.subject.backend()? != "php_phpactor" {
        same_json("the deprecated lines", session.value(DEPRECATED_BY_SERVER)?, json!(deprecated))?;
    }
    session.end()
}
