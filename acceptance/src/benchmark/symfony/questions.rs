//! What one session asks of an application, in order.

use super::application::UNKNOWN_ROUTE;

/// The questions edit a template, and rename a method.
pub const UNDO_EDITS: &str = "s.edit.undo()\ns.edit.undo()";
const CHECK: &str = "str([row['name'] for row in s.symfony.check()['results']][-3:])";
const NOTHING: &str = "None";

pub struct Question {
    pub title: &'static str,
    /// This cell is not timed.
    pub preparation: String,
    pub code: String,
    /// A right answer holds this text.
    pub expected: &'static str,
    /// The target, in passes of ripgrep.
    pub most_passes: f64,
}

/// What the questions are about. Each symbol is written as PHP names it.
struct Topics {
    /// The last broken link that `check` lists has this in its name.
    broken: &'static str,
    /// An edit puts `path('planted')` in front of this text of this template.
    template: [&'static str; 2],
    method: &'static str,
    caller: &'static str,
    class: &'static str,
    field: &'static str,
    key: &'static str,
    controller: &'static str,
    route: &'static str,
    pattern: &'static str,
    found_in: &'static str,
}

pub fn of_generated() -> Vec<Question> {
    questions(&Topics {
        broken: UNKNOWN_ROUTE,
        template: ["src/Shop0Bundle/Resources/views/Item0/show.html.twig", "<link"],
        // Every entity has a method of this name.
        method: "Item0::getField3",
        caller: "Handler/Item0/Export.php",
        class: r"App\Shop0Bundle\Listener\Item1Listener",
        field: "Item2::field5",
        key: "item3.field1.label",
        controller: "Item0Controller::show",
        route: "shop_item0_show",
        pattern: r"shop_item7_\w+",
        found_in: "Item7Controller.php",
    })
}

pub fn of_sylius() -> Vec<Question> {
    questions(&Topics {
        broken: "",
        template: ["src/Sylius/Bundle/AdminBundle/templates/shared/layout/base.html.twig", "<body"],
        method: r"Sylius\Component\Order\Model\Order::getTotal",
        caller: "OrderPaymentProcessor.php",
        class: r"Sylius\Component\Core\OrderProcessing\OrderTaxesProcessor",
        field: r"Sylius\Component\Addressing\Model\Address::postcode",
        key: "sylius.ui.save_changes",
        controller: r"Sylius\Bundle\AdminBundle\Controller\DashboardController",
        route: "sylius_admin_dashboard",
        pattern: r"->getItemsTotal\(",
        found_in: "OrderTotalRuleChecker.php",
    })
}

fn questions(topics: &Topics) -> Vec<Question> {
    let Topics { template: [template, text], method, class, field, key, controller, pattern, .. } = topics;
    let question = |title, most_passes, code: &str, expected| Question {
        title,
        preparation: NOTHING.to_owned(),
        code: code.to_owned(),
        expected,
        most_passes,
    };
    let preview = |title, call: String| question(title, 3.0, &format!("'fresh' in str({call}).lower()"), "True");
    let plant =
        format!("s.edit.replace_content('{template}', '{text}', \"{{{{ path('planted') }}}}{text}\", 'literal')");
    let finds_planted = "any(row['name'] == 'planted' for row in s.symfony.check()['results'])";
    let rename = |name, options| format!("s.lsp.rename_symbol(r'{name}', new_name='Fresh', {options})");
    vec![
        question("first check", 8.0, CHECK, topics.broken),
        question("check again", 2.0, CHECK, topics.broken),
        Question { preparation: plant, ..question("check after one file's edit", 2.0, finds_planted, "True") },
        question("usages", 2.0, &format!("str(s.symfony.usages(r'{controller}')['results'])"), topics.route),
        question(
            "first callers",
            8.0,
            &format!("str([row['file'] for row in s.lsp.callers(r'{method}')])"),
            topics.caller,
        ),
        preview("preview of a method's rename", rename(method, "preview=True")),
        preview("preview of a class's rename", rename(class, "preview=True")),
        preview("preview of a field's rename", format!("s.symfony.rename('field', r'{field}', 'fresh', preview=True)")),
        preview(
            "preview of a key's rename",
            format!("s.symfony.rename('translation', '{key}', '{key}_fresh', preview=True)"),
        ),
        question("text search", 2.0, &format!("s.fs.search_for_pattern(r'{pattern}')"), topics.found_in),
        Question {
            preparation: rename(method, "take=[]"),
            ..question("newly_broken after a method's rename", 30.0, "s.lsp.newly_broken()", "new problem")
        },
    ]
}
