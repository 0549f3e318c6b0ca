controllers:
    resource:
        path: ../src/Controller/
        namespace: App\Controller
    type: attribute

admin_supplier_index:
    path: /admin/suppliers
    controller: App\Controller\Admin\SupplierController::index

terms:
    path: /terms
    controller: Symfony\Bundle\FrameworkBundle\Controller\TemplateController
    defaults:
        template: page/terms.html.twig

account_logout:
    path: /logout
