//! The fields, actions and routes of EasyAdmin's CRUD controllers.

use super::application::{Application, NOTHING};

const CRUD: &str = "src/TeaMugCrudController.php";
const PRETTY_URLS: (&str, &str) =
    ("config/routes/easyadmin.yaml", "easyadmin: { resource: ., type: easyadmin.routes }");
const RECENT: (&str, &str) = ("composer.json", r#"{"require": {"easycorp/easyadmin-bundle": "^4.26"}}"#);

fn admin(members: &str, others: &[(&str, &str)]) -> Application {
    let crud = format!(
        r"use EasyCorp\Bundle\EasyAdminBundle as EA;
class TeaMugCrudController extends EA\Controller\AbstractCrudController {{
    static function getEntityFqcn(): string {{ return Mug::class; }} {members} }}"
    );
    let dashboard = r"use EasyCorp\Bundle\EasyAdminBundle as EA;
        #[EA\Attribute\AdminDashboard('/admin', 'admin')] class Home extends EA\Controller\AbstractDashboardController {}";
    let files = [
        (CRUD, &*crud),
        ("src/Home.php", dashboard),
        ("src/Mug.php", "class Mug { private $netPrice; private Shelf $shelf; function getNetPrice() {} }"),
        ("src/Shelf.php", "class Shelf { public $netPrice; }"),
    ];
    Application::with(&[&files, others].concat())
}

#[test]
fn fields_filters_searches_and_orders_follow_their_own_entity() {
    let members = r"function configureFields() { yield EA\Field\MoneyField::new('netPrice'); }
        function configureFilters($filters) { return $filters->add('netPrice')->add(EA\Filter\TextFilter::new('netPrice')); }
        function configureCrud($crud) { return $crud->setSearchFields(['netPrice', 'shelf.netPrice'])->setDefaultSort(['netPrice' => 'ASC']); }";
    let application = admin(members, &[]);
    assert_eq!(application.rename_whole("field Mug::netPrice", "cost"), NOTHING);
    application.assert_has(CRUD, &members.replace("'netPrice'", "'cost'"));

    let application = admin(members, &[]);
    assert_eq!(application.rename_whole("field Shelf::netPrice", "cost"), NOTHING);
    application.assert_has(CRUD, &members.replace("shelf.netPrice", "shelf.cost"));

    let application = admin(members, &[("translations/messages.de.yaml", "Net Price: Nettopreis")]);
    assert!(
        application.rename_whole("field Mug::netPrice", "cost").iter().any(|reason| reason.contains("`Net Price`"))
    );
}

#[test]
fn an_action_follows_its_method_and_keeps_its_own_name_and_its_url() {
    let members = r"#[EA\Attribute\AdminRoute] function fillUp($urls) { $urls->setController(self::class)->setAction('fillUp'); }
        function configureActions() { EA\Config\Action::new('fillUp')->linkToCrudAction('fillUp'); }";
    let application = admin(members, &[PRETTY_URLS]);
    assert!(!application.can_delete("TeaMugCrudController::fillUp"));
    assert_eq!(application.rename_whole("TeaMugCrudController::fillUp", "pour"), NOTHING);
    application.assert_has(CRUD, "AdminRoute(path: '/fill-up', name: 'fill_up')] function pour(");
    application.assert_has(CRUD, "setAction('pour')");
    application.assert_has(CRUD, "new('fillUp')->linkToCrudAction('pour')");
}

#[test]
fn a_controller_has_routes_and_keeps_them() {
    let names_and_paths = |application: &Application| {
        Vec::from_iter(
            application.list("routes").iter().map(|row| Vec::from_iter(row.split(' ').skip(1).take(2)).join(" ")),
        )
    };
    let application = admin("", &[PRETTY_URLS, RECENT]);
    let routes = names_and_paths(&application);
    assert_eq!(
        routes[..3],
        ["admin /admin", "admin_tea_mug_index /admin/tea-mug", "admin_tea_mug_new /admin/tea-mug/new"]
    );
    assert_eq!(routes[8], "admin_tea_mug_detail /admin/tea-mug/{entityId}");
    assert_eq!(application.rename_whole("TeaMugCrudController", "CupCrudController"), NOTHING);
    application.assert_has("src/CupCrudController.php", "#[AdminRoute(path: '/tea-mug', name: 'tea_mug')]\nclass");
    assert_eq!(names_and_paths(&application), routes);

    let reasons = |others| admin("", others).rename_whole("TeaMugCrudController", "CupCrudController");
    assert!(reasons(&[PRETTY_URLS])[0].starts_with("the admin's URLs and route names change"));
    assert_eq!(reasons(&[]), NOTHING);
}
