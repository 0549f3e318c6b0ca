//! How a check ends, and the assertions that end one. They return errors, so that each failure has its report.

use std::fmt;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

/// The longest that a check waits for any one thing.
pub static TIMEOUT: LazyLock<Duration> = LazyLock::new(|| Duration::from_secs(slowed(180)));
/// The pipeline sets this to more than 1 under emulation.
static SLOWDOWN: LazyLock<u64> =
    LazyLock::new(|| std::env::var("ACCEPTANCE_SLOWDOWN").ok().and_then(|text| text.parse().ok()).unwrap_or(1));
const POLL: Duration = Duration::from_millis(50);

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The seconds that a time limit needs here.
pub fn slowed(seconds: u64) -> u64 {
    seconds * *SLOWDOWN
}

pub fn is_emulated() -> bool {
    *SLOWDOWN > 1
}

/// The error of a check that cannot run here, with the reason.
#[derive(Debug)]
pub struct NotRun(pub String);

impl fmt::Display for NotRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NotRun {}

/// Fails with `fault` unless `condition` holds.
pub fn ensure(condition: bool, fault: impl Into<String>) -> Outcome {
    if condition { Ok(()) } else { Err(fault.into().into()) }
}

/// Fails unless the two are equal, and shows both.
pub fn same<T: PartialEq + fmt::Debug>(what: &str, found: T, expected: T) -> Outcome {
    if found == expected { Ok(()) } else { Err(format!("{what}: expected {expected:?}, found {found:?}").into()) }
}

/// [`same`], shown as JSON.
pub fn same_json(what: &str, found: Value, expected: Value) -> Outcome {
    if found == expected { Ok(()) } else { Err(format!("{what}: expected {expected}, found {found}").into()) }
}

pub fn must_contain(what: &str, text: &str, part: &str) -> Outcome {
    ensure(text.contains(part), format!("{what}: expected {part:?} in {text:?}"))
}

pub fn as_text(value: &Value) -> Outcome<&str> {
    Ok(value.as_str().ok_or_else(|| format!("expected a string, found {value}"))?)
}

pub fn as_list(value: &Value) -> Outcome<&[Value]> {
    Ok(value.as_array().ok_or_else(|| format!("expected a list, found {value}"))?)
}

/// The values of some fields, as a list.
pub fn pick(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| object[key].clone()).collect()
}

/// Polls until `is_done`, and fails after [`TIMEOUT`].
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> Outcome<bool>) -> Outcome {
    let start = Instant::now();
    while !is_done()? {
        if start.elapsed() > *TIMEOUT {
            return Err(format!("waited in vain until {what}").into());
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}
