//! What checks know about `acceptance/apps/fixture`.

pub const CONTROLLER: &str = "demo/src/Controller/LabController.php";
pub const GREETER: &str = "demo/src/Service/Greeter.php";
pub const RECEPTION: &str = "demo/src/Service/Reception.php";
pub const BANNER: &str = "recipes/banner/src/Banner.php";
pub const FORMAT: &str = "demo/assets/lib/format.js";
pub const COUNTER: &str = "demo/assets/controllers/counter_controller.js";

/// A method of [`GREETER`] whose references show that the index is whole. It is called through a property, in a chain,
/// as `greet(...)`, and from a recipe.
pub const GREET: &str = "Greeter/greet";

/// `PATH:LINE` of each call of [`GREET`], in the order of paths and then of lines.
pub fn greet_uses() -> Vec<String> {
    let mut uses = greet_uses_in_demo();
    uses.push(format!("{BANNER}:15"));
    uses
}

/// The same without `recipes/`.
pub fn greet_uses_in_demo() -> Vec<String> {
    vec![format!("{CONTROLLER}:26"), format!("{CONTROLLER}:32"), format!("{RECEPTION}:23")]
}
