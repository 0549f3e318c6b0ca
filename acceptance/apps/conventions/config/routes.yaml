controllers:
    resource:
        path: ../src/Controller/
        namespace: App\Controller
    type: attribute

admin:
    resource: imported/admin.yaml
    prefix: /%app.admin_prefix%
    name_prefix: admin_
    trailing_slash_on_root: false
    requirements: { id: '\d+' }

about:
    path: { en: /about, de: /ueber }
    controller: Symfony\Bundle\FrameworkBundle\Controller\TemplateController
    defaults: { template: about.html.twig }

articles:
    alias: blog_list

when@dev:
    _errors:
        resource: '@FrameworkBundle/Resources/config/routing/errors.xml'
        prefix: /_error
