//! The keys that a serializer makes of fields, which a rename keeps or waits on.

use super::application::{Application, NOTHING};

const MUG: &str = "src/Mug.php";
const KEPT: &str = "#[SerializedName('sentAt')]";
const SENT_AT: &str = "private $sentAt; function getSentAt() { return $this->sentAt; } function setSentAt($at) {}";
const WITH_SERIALIZER: (&str, &str) = ("composer.json", r#"{"require": {"symfony/serializer": "7.3.*"}}"#);

/// A shelf holds mugs, and `code` is a controller's.
fn shop(mug: &str, code: &str, others: &[(&str, &str)]) -> Application {
    let mug = format!(r"use Symfony\Component\Serializer\Attribute as S; class Mug {{ {mug} }}");
    let shelf =
        "class Shelf { /** @var Mug[] */ private array $mugs; function getMugs(): array { return $this->mugs; } }";
    let page = format!(
        r"use Symfony\Component\HttpKernel\Attribute\MapRequestPayload;
        class Page extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController {{
            function show(Mug $mug, Shelf $shelf, \Symfony\Component\Serializer\SerializerInterface $serializer,
                \JMS\Serializer\SerializerInterface $jms, $any) {{ {code} }}
        }}"
    );
    Application::with(&[&[(MUG, &*mug), ("src/Shelf.php", shelf), ("src/Page.php", &page)], others].concat())
}

#[test]
fn a_key_is_kept_wherever_symfony_serialises_the_class() {
    for code in [
        "$serializer->serialize($mug, 'json');",
        "$serializer->serialize(['all' => [$mug]], 'json');",
        "$serializer->serialize($shelf, 'json');",
        "$this->json($shelf);",
        "$serializer->deserialize('', Mug::class . '[]', 'json');",
        "$serializer->deserialize('', Shelf::class, 'json');",
        "} function add(#[MapRequestPayload] Mug $mug) {",
        "} function add(#[MapRequestPayload(type: Mug::class)] array $mugs) {",
    ] {
        let application = shop(SENT_AT, code, &[WITH_SERIALIZER]);
        assert_eq!(application.rename_whole("field Mug::sentAt", "postedAt"), NOTHING, "{code}");
        application.assert_has(MUG, &format!("{KEPT} private $postedAt;"));
        application.assert_has(MUG, r"use Symfony\Component\Serializer\Attribute\SerializedName;");
    }
}

#[test]
fn nothing_is_written_for_a_field_that_is_not_serialised_or_has_its_key() {
    let serialise = "$serializer->serialize($mug, 'json');";
    for (mug, code) in [
        (SENT_AT, "$this->json(['at' => 1]);"),
        (SENT_AT, "$serializer->serialize($mug, 'json', ['groups' => ['list']]);"),
        (SENT_AT, "$this->json($mug, context: [AbstractNormalizer::GROUPS => 'list']);"),
        (SENT_AT, "$any->normalize($mug);"),
        ("private $sentAt;", serialise),
        ("#[S\\Ignore] public $sentAt;", serialise),
        ("#[S\\SerializedName('at')] public $sentAt;", serialise),
        ("public $sentAt; function jsonSerialize() { return []; }", serialise),
    ] {
        let application = shop(mug, code, &[WITH_SERIALIZER]);
        assert_eq!(application.rename_whole("field Mug::sentAt", "postedAt"), NOTHING, "{mug} {code}");
        assert!(!application.read(MUG).contains(KEPT), "{mug} {code}");
    }
}

#[test]
fn the_attribute_stands_after_the_docblock_or_on_the_getter() {
    let application = shop("\n    /** When. */\n    #[S\\Groups('a')]\n    public $sentAt;\n", "", &[]);
    assert_eq!(application.rename_whole("Mug::$sentAt", "postedAt"), NOTHING);
    application.assert_has(MUG, &format!("/** When. */\n    {KEPT}\n    #[S\\Groups('a')]\n    public $postedAt;"));

    let serialise = "$serializer->serialize($mug, 'json');";
    let application = shop("function __construct(public int $size, public $sentAt) {}", serialise, &[]);
    assert_eq!(application.rename_whole("Mug::$sentAt", "postedAt"), NOTHING);
    application.assert_has(MUG, &format!("$size, {KEPT} public $postedAt)"));

    let application = shop("function getSentAt() {}", serialise, &[]);
    assert_eq!(application.rename_whole("Mug::getSentAt", "getPostedAt"), NOTHING);
    application.assert_has(MUG, &format!("{KEPT} function getPostedAt"));
}

#[test]
fn the_key_is_that_of_the_name_converter_and_of_the_mapping_file() {
    let converter = "framework: { serializer: { name_converter: serializer.name_converter.camel_case_to_snake_case } }";
    let mapping = ("config/serializer/Mug.yaml", "App\\Mug: { attributes: { sentAt: { groups: [a] } } }");
    let application = shop(SENT_AT, "", &[("config/packages/framework.yaml", converter), mapping]);
    assert_eq!(application.rename_whole("field Mug::sentAt", "postedAt"), NOTHING);
    application.assert_has(MUG, "#[SerializedName('sent_at')]");
    application.assert_has(mapping.0, "postedAt:");
}

#[test]
fn a_key_that_cannot_be_kept_for_certain_waits() {
    let serialise = "$serializer->serialize($mug, 'json');";
    let read = "$serializer->deserialize('', Mug::class, 'json');";
    let converter = [("config/packages/framework.yaml", "framework: { serializer: { name_converter: app.own } }")];
    for (mug, code, others, reason) in [
        (SENT_AT, "$this->json($mug);", &[][..], "not certain that Symfony's"),
        (SENT_AT, "$any->serialize($mug, 'json');", &[], "not certain that Symfony's"),
        (SENT_AT, "$jms->serialize($shelf, 'json');", &[], "of JMS"),
        (SENT_AT, serialise, &converter, "name converter"),
        (
            SENT_AT,
            &format!(r"new \Symfony\Component\Serializer\Normalizer\ObjectNormalizer(); {read}"),
            &[],
            "of its own",
        ),
        (&format!("{SENT_AT} function __construct($sentAt) {{}}"), read, &[], "constructor's parameter"),
        ("#[S\\Groups('a')] public $sentAt;", read, &[], "no group is selected"),
        ("public $sentAt, $size;", serialise, &[], "shares its declaration"),
        ("public $sentAt;", "json_encode([$mug]);", &[], "key of the JSON"),
        ("public $sentAt;", r"new \Symfony\Component\HttpFoundation\JsonResponse($mug);", &[], "key of the JSON"),
    ] {
        let application = shop(mug, code, others);
        let reasons = application.rename_whole("field Mug::sentAt", "postedAt");
        assert!(reasons.len() == 1 && reasons[0].contains(reason), "{code}: {reasons:?}");
        assert!(!application.read(MUG).contains(KEPT));
    }
}

#[test]
fn one_member_of_a_field_waits_only_if_the_serializer_needs_it() {
    let waits = |mug: &str, member, new| {
        !shop(mug, "$serializer->serialize($mug, 'json');", &[]).rename_whole(member, new).is_empty()
    };
    assert!(waits(SENT_AT, "Mug::getSentAt", "getPostedAt"));
    assert!(waits(&format!("#[S\\Ignore] {SENT_AT}"), "Mug::$sentAt", "postedAt"));
    assert!(waits("function getSentAt() {}", "Mug::getSentAt", "when"));
    assert!(!waits(SENT_AT, "Mug::getSentAt", "hasSentAt"));
    assert!(!waits(SENT_AT, "Mug::$sentAt", "postedAt"));
    assert!(!waits(SENT_AT, "Mug::setSentAt", "send"));
}

#[test]
fn a_field_that_a_context_leaves_out_is_not_let_in_by_its_rename() {
    let reasons = |context: &str| {
        let export =
            format!("function export($serializer, $any) {{ $serializer->serialize($any, 'json', {context}); }}");
        shop(SENT_AT, "", &[("src/export.php", &export)]).rename_whole("field Mug::sentAt", "postedAt")
    };
    assert_eq!(reasons("[AbstractNormalizer::IGNORED_ATTRIBUTES => ['sentAt']]").len(), 1);
    assert_eq!(reasons("['ignored_attributes' => ['size']]"), NOTHING);
}

#[test]
fn a_getter_that_is_serialised_is_used() {
    let application = shop(SENT_AT, "$serializer->serialize($shelf, 'json');", &[]);
    assert!(!application.can_delete("Mug::getSentAt"));
    assert!(application.can_delete("Mug::setSentAt"));
    assert!(shop(SENT_AT, "", &[]).can_delete("Mug::getSentAt"));
}
