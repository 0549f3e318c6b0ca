//! Symfony and Doctrine judge renames and `check()` on the shop. `cargo xtask trial` has the longer runs.

use crate::context::Context;
use crate::outcome::{Outcome, ensure, must_contain, same};
use crate::rows::{Row, by_kind, count};
use crate::shop::Shop;

/// Methods are many and alike, so only each so-manieth is renamed.
const METHOD_STEP: usize = 4;
/// Of each kind, one rename in so many at least must be neither refused nor dropped.
const MOST_PER_JUDGED: usize = 5;

const RENAMED_KINDS: [&str; 12] = [
    "block",
    "class",
    "field",
    "method",
    "parameter",
    "route",
    "service",
    "template",
    "translation",
    "twig_filter",
    "twig_function",
    "twig_test",
];

/// Each costs a run of the oracle.
const PLANTED_KINDS: [&str; 6] =
    ["Twig variable", "criteria key", "form field", "DQL field", "mappedBy", "translation key"];

/// A file, a text in it with its replacement, and what the oracle must then say. None of them makes a request fail.
const QUIET_FAULTS: [[&str; 4]; 2] = [
    ["config/doctrine/*.xml", "order_email", "order_emailZq1", "schema: "],
    ["translations/messages.de.xlf", "<source>menu.search", "<source>x", "pages: "],
];

pub fn renames(context: &Context<'_>) -> Outcome {
    let mut shop = Shop::open(context)?;
    let rows = shop.run(&format!("renames.cumulatively(s, {METHOD_STEP})"), |_| ())?;
    same("the wrong renames", described(&rows, |row| row.verdict == "wrong"), Vec::new())?;
    same("what differs (`cargo xtask trial -- renames` finds the cause)", shop.objection()?, None)?;

    // Refusing or doubting everything would break nothing.
    let kinds = by_kind(&rows);
    same("the kinds", kinds.keys().copied().collect(), RENAMED_KINDS.to_vec())?;
    for (kind, rows) in kinds {
        let judged = count(rows.iter().copied(), "done") + count(rows.iter().copied(), "kept");
        let fault = format!("only {judged} of {} renames of a {kind} were left for Symfony to judge", rows.len());
        ensure(judged * MOST_PER_JUDGED >= rows.len(), fault)?;
    }

    // The oracle must be able to object.
    shop.session.text("import pathlib\nrenamed = shop.snapshot()")?;
    for [files, right, wrong, said] in QUIET_FAULTS {
        let replace = format!("path.write_text(path.read_text().replace({right:?}, {wrong:?}))");
        shop.session.text(&format!("shop.restore(renamed)\n[path] = pathlib.Path().glob({files:?})\n{replace}"))?;
        must_contain(&format!("a fault in `{files}`"), &shop.objection()?.unwrap_or_default(), said)?;
    }
    shop.session.end()
}

pub fn mistakes(context: &Context<'_>) -> Outcome {
    let mut shop = Shop::open(context)?;
    let rows = shop.run(&format!("mistakes.plant(s, oracle, seed=1, per_kind=1, kinds={PLANTED_KINDS:?})"), |_| ())?;
    same("what was not caught", described(&rows, |row| row.verdict != "caught"), Vec::new())?;
    same("the mistakes", rows.len(), PLANTED_KINDS.len())?;
    shop.session.end()
}

fn described(rows: &[Row], is_wanted: impl Fn(&Row) -> bool) -> Vec<String> {
    rows.iter().filter(|row| is_wanted(row)).map(Row::to_string).collect()
}
