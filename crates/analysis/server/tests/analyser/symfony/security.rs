//! User providers and voters.

use super::application::{Application, NOTHING};

const PAGE: &str = "templates/page.html.twig";
const VOTER_FILE: &str = "src/PostVoter.php";

fn voter(name: &str, supports: &str) -> String {
    format!(
        "class {name} extends \\Symfony\\Component\\Security\\Core\\Authorization\\Voter\\Voter {{ const EDIT = 'edit';\n\
         function supports($attribute, $subject) {{ return {supports}; }}\n\
         function voteOnAttribute($attribute) {{ return $this->may($attribute); }} }}"
    )
}

#[test]
fn a_provider_must_be_defined() {
    let security = "security:\n  providers:\n    app-users: { memory: ~ }\n    all: { chain: { providers: [app_users, ldap] } }\n\
        \x20   own: { id: App\\Gone }\n  firewalls:\n    main: { provider: app_users, oauth: { provider: github } }\n\
        \x20   api: { provider: tokens }\n    admin: { form_login: { provider: admins } }";
    let application = Application::with(&[("config/packages/security.yaml", security)]);
    assert_eq!(
        application.check(),
        [
            "config/packages/security.yaml:4 unknown user provider ldap",
            r"config/packages/security.yaml:5 unknown service App\Gone",
            "config/packages/security.yaml:8 unknown user provider tokens",
            "config/packages/security.yaml:9 unknown user provider admins"
        ]
    );
}

#[test]
fn an_attribute_is_certainly_unsupported_only_if_every_voter_lists_its_own() {
    let page = "{{ is_granted('edit') }}{{ is_granted('ROLE_A') }}{{ is_granted('IS_AUTHENTICATED') }}{{ is_granted(a) }}\n\
                {{ is_granted('eddit', post) }}";
    let finding = format!("{PAGE}:2 attribute that no voter supports eddit");
    for supports in [
        "in_array($attribute, [self::EDIT, 'view'], true) && $subject",
        "self::EDIT === $attribute",
        "match ($attribute) { 'edit' => true, default => false }",
    ] {
        let application = Application::with(&[(PAGE, page), (VOTER_FILE, &voter("PostVoter", supports))]);
        assert_eq!(application.check(), [finding.as_str()], "{supports}");
        application.write("config/bundles.php", r"<?php return [Acme\AclBundle::class => ['all' => true]];");
        assert_eq!(application.check(), [format!("{finding} possible")]);
    }
    for supports in
        ["$subject", "in_array($attribute, $this->all)", "$attribute === 'a' || str_starts_with($attribute, 'e')"]
    {
        let application = Application::with(&[(PAGE, page), (VOTER_FILE, &voter("PostVoter", supports))]);
        assert_eq!(application.check(), NOTHING, "{supports}");
        let unresolved = application.ask("unresolved", serde_json::json!({ "query": "check" }));
        assert_eq!(unresolved, [format!("{PAGE}:2 a voter decides at run time which attributes it supports")]);
    }
}

#[test]
fn asking_for_an_attribute_is_a_use_of_its_voter() {
    let controller = "use Symfony\\Component\\Security\\Http\\Attribute\\IsGranted;\n\
        #[IsGranted('edit')] class Posts extends \\Symfony\\Bundle\\FrameworkBundle\\Controller\\AbstractController {\n\
        function a() { $this->denyAccessUnlessGranted(PostVoter::EDIT); $acl->isGranted('edit'); }\n\
        function b() { $this->security->isGranted('view'); } }";
    let application = Application::with(&[
        (VOTER_FILE, &voter("PostVoter", "in_array($attribute, [self::EDIT, 'view'])")),
        ("src/TagVoter.php", &voter("TagVoter", "$attribute === 'view'")),
        ("src/Posts.php", controller),
    ]);
    let edits = ["src/Posts.php:2 security attribute edit", "src/Posts.php:3 security attribute edit"];
    let all = [edits[0], edits[1], "src/Posts.php:4 security attribute view possible"];
    assert_eq!(application.usages("PostVoter", VOTER_FILE), all);
    assert_eq!(application.usages("PostVoter/voteOnAttribute", VOTER_FILE), all);
    assert_eq!(application.usages("PostVoter/EDIT", VOTER_FILE), edits);
}
