//! The program, with the tracked catalog of the checkout that it was built from.

use std::process::ExitCode;

fn main() -> ExitCode {
    mcp_runner::main(include_bytes!("../../../../catalog/catalog.json"))
}
