//! `newly_broken` boots the shop before and after a session's edits.

use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, ensure, must_contain, same_json};

const SESSION: [&str; 5] = ["--write", "--languages", "php", "--project", "shop"];
const SECRET: &str = "not-a-secret";

/// The shop has no constraint, message or named service of its own.
const ADDED: [(&str, &str); 7] = [
    (
        "src/Rules/Sku.php",
        "<?php\nnamespace App\\Rules;\nclass Sku extends \\Symfony\\Component\\Validator\\Constraint {}\n",
    ),
    (
        "src/Rules/SkuValidator.php",
        "<?php\nnamespace App\\Rules;\nclass SkuValidator extends \\Symfony\\Component\\Validator\\ConstraintValidator {\n    \
         public function validate(mixed $value, $constraint): void {}\n}\n",
    ),
    (
        "src/Till.php",
        "<?php\nnamespace App;\nclass Till {\n    public function __construct(Pricing\\PriceFormatter $exportPrices) {}\n}\n",
    ),
    ("src/Mail/Receipt.php", "<?php\nnamespace App\\Mail;\nclass Receipt {}\n"),
    (
        "src/Sender.php",
        "<?php\nnamespace App;\n#[\\Symfony\\Component\\Messenger\\Attribute\\AsMessageHandler]\nclass Sender {\n    \
         public function __invoke(Mail\\Receipt $receipt): void {}\n}\n",
    ),
    (
        "config/packages/messenger.yaml",
        "framework:\n    messenger:\n        transports: { later: 'in-memory://' }\n        routing: { 'App\\Mail\\*': later }\n",
    ),
    (
        "config/packages/till.yaml",
        "services:\n    App\\Pricing\\PriceFormatter $exportPrices: '@app.price_formatter'\n",
    ),
];

/// A file, a text in it with its replacement, and what the reply must then say.
const MOVEMENTS: [[&str; 4]; 6] = [
    ["src/Till.php", "$exportPrices", "$prices", r"has `App\Pricing\PriceFormatter`, and had `app.price_formatter`"],
    ["src/Controller/ContactController.php", "#[Route('/contact', name: 'contact')]", "", "route `/contact` is gone"],
    ["src/EventListener/LocaleSubscriber.php", " implements EventSubscriberInterface", "", "chooseLocale` is gone"],
    ["src/Entity/Tag.php", "#[ORM\\Column(length: 40, unique: true)]", "", "the column `tag.name` is gone"],
    ["config/packages/messenger.yaml", "Mail", "Post", "has no transport, and had the transport `later`"],
    ["src/Model/Enquiry.php", "#[Assert\\Length(", "// (", r"Enquiry::body` has lost the constraint"],
];

/// A kernel that tries to write in the checkout, and then fails with a secret in its message.
const UNRULY_KERNEL: &str = r#"use MicroKernelTrait;
    public function boot(): void
    {
        @file_put_contents('/workspace/shop/README.md', '');
        @file_put_contents('vendor/symfony/yaml/Yaml.php', '');
        @unlink('/workspace/shop/composer.json');
        @rename('/workspace/shop/src/Till.php', 'Till.php');
        @ftruncate(fopen('/workspace/shop/.env', 'r'), 0);
        throw new \LogicException('the key is '.$_ENV['APP_SECRET']);
    }"#;

const RENAMES: &str = r#"
s.lsp.rename_symbol("LocaleSubscriber::chooseLocale", new_name="pickLocale")
s.lsp.rename_symbol("ShopHeaderListener", new_name=r"App\Http\HeaderListener")
s.lsp.rename_symbol("ContactController", new_name="EnquiryController")
if (moved := s.lsp.move_namespace(r"App\Pricing", r"App\Money\Prices")).waits:
    s.edit.rename_uncertain(moved.uncertain)
s.symfony.rename("route", "contact", "shop.enquiry")
s.symfony.rename("service", "app.price_formatter", "app.prices")
s.symfony.rename("field", "Tag::name", "caption", take=[])"#;

fn shop(context: &Context<'_>) -> Outcome<Checkout> {
    Checkout::with_altered_shop(context.subject, |checkout| {
        let manifest = fs_err::read_to_string(checkout.root.join("shop/composer.json"))?;
        let with_messenger = manifest.replace(r#""symfony/yaml""#, r#""symfony/messenger": "^6.4", "symfony/yaml""#);
        checkout.write("shop/composer.json", with_messenger)?;
        ADDED.iter().try_for_each(|(path, text)| checkout.write(&format!("shop/{path}"), text))
    })
}

pub fn movements(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(shop(context)?);
    let untouched = context.checkout.snapshot()?;
    let mut session = context.start(&SESSION)?;
    let replace =
        |path: &str, old: &str, new: &str| format!("s.edit.replace_content({path:?}, {old:?}, {new:?}, 'literal')");

    session.text("s.fs.delete_file('src/Rules/SkuValidator.php')")?;
    for [path, old, new, _] in MOVEMENTS {
        session.text(&replace(path, old, new))?;
    }
    let reply = session.text("s.lsp.newly_broken()")?;
    must_contain("the reply", &reply, r#"error: Constraint validator "App\Rules\SkuValidator" does not exist"#)?;
    for [path, .., said] in MOVEMENTS {
        must_contain(&format!("the reply to an edit of `{path}`"), &reply, said)?;
    }

    session.text(&replace("src/Kernel.php", "use MicroKernelTrait;", UNRULY_KERNEL))?;
    let reply = session.text("s.lsp.newly_broken()")?;
    must_contain("the reply", &reply, "error: the kernel no longer boots: the key is …")?;
    ensure(!reply.contains(SECRET), format!("the reply shows a secret: {reply}"))?;

    session.text(&format!("for _ in range({}): s.edit.undo()", MOVEMENTS.len() + 2))?;
    session.end()?;
    context.checkout.must_equal(&untouched)
}

pub fn renames(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(shop(context)?);
    let mut session = context.start(&SESSION)?;
    session.text(RENAMES)?;
    let reply = session.text("found = s.lsp.newly_broken()\nfound")?;
    same_json("the problems", session.value("list(found)")?, json!([]))?;
    must_contain(
        "the reply",
        &reply,
        "compared: injections, tags, listeners, message routing, routes, schema, constraints",
    )?;
    session.end()
}

pub fn unconfined(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(shop(context)?);
    let untouched = context.checkout.snapshot()?;
    let mut session = context.start(&SESSION)?;
    session.text(&format!(
        "s.edit.replace_content('src/Kernel.php', 'use MicroKernelTrait;', {UNRULY_KERNEL:?}, 'literal')"
    ))?;
    must_contain("the reply", &session.text("s.lsp.newly_broken()")?, "only Landlock")?;
    session.text("s.edit.undo()")?;
    session.end()?;
    context.checkout.must_equal(&untouched)
}
