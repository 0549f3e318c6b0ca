//! JavaScript and TypeScript.

use serde_json::json;

use crate::context::Context;
use crate::fixture::{COUNTER, FORMAT};
use crate::outcome::{Outcome, same_json};

const HELLO: &str = "demo/assets/controllers/hello_controller.js";
const PRICE: &str = "packages/prices/src/price.ts";
const LABEL: &str = "packages/prices/src/label.ts";
const CART: &str = "packages/shop/src/cart.ts";

fn places(places: &[(&str, u32)]) -> serde_json::Value {
    places.iter().map(|(path, line)| format!("{path}:{line}")).collect()
}

pub fn javascript(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    let uses = [(COUNTER, 10), (COUNTER, 2), (HELLO, 2), (HELLO, 6)];
    same_json("the first query's references", session.references("shout", FORMAT)?, places(&uses))?;
    let both = json!([format!("{COUNTER} default/connect"), format!("{HELLO} default/connect")]);
    same_json("the controllers' callbacks", session.symbols("default/connect")?, both)?;
    same_json(
        "one of them",
        session.bodies("default/connect", COUNTER)?,
        json!(["connect() {\n        this.count = 0;\n    }"]),
    )?;

    let body = "connect() {\n        this.count = shout('').length;\n    }";
    session.text(&format!("s.edit.replace_symbol_body('default/connect', {COUNTER:?}, {body:?})"))?;
    expected.replace(COUNTER, "count = 0;", "count = shout('').length;")?;
    session.text(&format!("s.edit.replace_content({HELLO:?}, 'shout(this', 'String(this', 'literal')"))?;
    expected.replace(HELLO, "shout(this", "String(this")?;
    same_json("the edited callback", session.bodies("default/connect", COUNTER)?, json!([body]))?;
    let uses = [(COUNTER, 10), (COUNTER, 2), (COUNTER, 6), (HELLO, 2)];
    same_json("the references after the edits", session.references("shout", FORMAT)?, places(&uses))?;
    session.end()?;
    context.checkout.must_equal(&expected)
}

pub fn typescript(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    let uses = places(&[(LABEL, 1), (LABEL, 4), (CART, 1), (CART, 5)]);
    same_json("the first query's references", session.references("withTax", PRICE)?, uses.clone())?;
    same_json("a repeat", session.references("withTax", PRICE)?, uses.clone())?;
    same_json("the overview", session.overview(PRICE)?, json!(["Price", "Price/cents", "withTax", "withTax/cents"]))?;

    session.text(&format!("s.lsp.rename_symbol('withTax', {PRICE:?}, 'gross')"))?;
    for (path, after) in [(PRICE, "("), (LABEL, " }"), (LABEL, "("), (CART, " }"), (CART, "(")] {
        expected.replace(path, &format!("withTax{after}"), &format!("gross{after}"))?;
    }
    same_json("the new name's references", session.references("gross", PRICE)?, uses)?;
    session.end()?;
    context.checkout.must_equal(&expected)
}
