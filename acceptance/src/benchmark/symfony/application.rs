//! A generated shop in the shape of Sylius: bundles in the repository, with services in XML and routes in YAML.

use crate::checkout::Checkout;
use crate::outcome::Outcome;

/// These give about as many files as Sylius has, and as many bytes of PHP.
pub const BUNDLES_OF_SYLIUS: usize = 20;
const RESOURCES_A_BUNDLE: usize = 25;
const FIELDS_AN_ENTITY: usize = 14;
const HANDLERS: [&str; 5] = ["Create", "Update", "Delete", "Import", "Export"];
const LOCALES: [&str; 5] = ["de", "en", "es", "fr", "pl"];

/// The one broken link, in the last bundle's layout.
pub const UNKNOWN_ROUTE: &str = "shop_planted_mistake";

pub fn generate(bundles: usize) -> Outcome<Checkout> {
    let checkout = Checkout::empty()?;
    let (mut registered, mut imports, mut routes) = (String::new(), String::new(), String::new());
    for number in 0..bundles {
        let name = format!("Shop{number}");
        let bundle = format!("{name}Bundle");
        registered += &format!("    App\\{bundle}\\{bundle}::class => ['all' => true],\n");
        imports += &format!("  - resource: '@{bundle}/Resources/config/services/*.xml'\n");
        routes += &format!("shop{number}:\n  resource: '@{bundle}/Resources/config/routing/*.yaml'\n");

        let class = format!("<?php\n\nnamespace App\\{bundle};\n\nclass {bundle}\n{{\n}}\n");
        checkout.write(&format!("src/{bundle}/{bundle}.php"), class)?;
        let home = if number + 1 == bundles { UNKNOWN_ROUTE } else { "shop_item0_index" };
        let layout = format!("<a href=\"{{{{ path('{home}') }}}}\"></a>\n{{% block content %}}{{% endblock %}}\n");
        checkout.write(&format!("src/{bundle}/Resources/views/layout.html.twig"), layout)?;
        for resource in 0..RESOURCES_A_BUNDLE {
            Resource { checkout: &checkout, bundle: &name, number: number * RESOURCES_A_BUNDLE + resource }.write()?;
        }
    }
    checkout.write("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#)?;
    checkout.write("config/bundles.php", format!("<?php\n\nreturn [\n{registered}];\n"))?;
    checkout.write("config/services.yaml", format!("imports:\n{imports}"))?;
    checkout.write("config/routes.yaml", routes)?;
    Ok(checkout)
}

/// An entity, with all that manages it.
struct Resource<'a> {
    checkout: &'a Checkout,
    /// Without `Bundle`.
    bundle: &'a str,
    number: usize,
}

impl Resource<'_> {
    fn write(&self) -> Outcome {
        let accessors = for_each_field(ACCESSORS);
        self.write_file("Entity/Item#.php", &ENTITY.replace("MEMBERS", &accessors))?;
        self.write_file("Controller/Item#Controller.php", CONTROLLER)?;
        self.write_file("Listener/Item#Listener.php", LISTENER)?;
        let mut handler_services = String::new();
        for verb in HANDLERS {
            let handler = HANDLER.replace("STATEMENTS", &for_each_field(COPY_FIELD));
            self.write_file(&format!("Handler/Item#/{verb}.php"), &handler.replace("VERB", verb))?;
            handler_services += &HANDLER_SERVICE.replace("VERB", verb);
        }
        self.write_file("Resources/config/services/item#.xml", &SERVICES.replace("HANDLERS", &handler_services))?;
        self.write_file("Resources/config/routing/item#.yaml", ROUTES)?;
        let mapping = format!("<entity name=\"Item#\">\n{}</entity>\n", for_each_field(MAPPED_FIELD));
        self.write_file("Resources/config/doctrine/Item#.orm.xml", &mapping)?;
        self.write_file("Resources/views/Item#/index.html.twig", INDEX_PAGE)?;
        self.write_file("Resources/views/Item#/show.html.twig", SHOW_PAGE)?;
        self.write_file("Resources/views/Item#/_fields.html.twig", &for_each_field(SHOWN_FIELD))?;
        for locale in LOCALES {
            self.write_file(&format!("Resources/translations/item#/messages.{locale}.yml"), &for_each_field(LABELS))?;
        }
        // Only ripgrep reads these.
        for path in ["Tests/item#/editing.feature", "Tests/item#/browsing.feature", "Resources/doc/item#/index.rst"] {
            self.write_file(path, &for_each_field(PROSE))?;
        }
        Ok(())
    }

    /// In both, `#` stands for the resource's number and `BUNDLE` for its bundle.
    fn write_file(&self, path: &str, template: &str) -> Outcome {
        let fill = |text: &str| text.replace('#', &self.number.to_string()).replace("BUNDLE", self.bundle);
        self.checkout.write(&fill(&format!("src/BUNDLEBundle/{path}")), fill(template))
    }
}

fn for_each_field(template: &str) -> String {
    (0..FIELDS_AN_ENTITY).map(|field| template.replace("FIELD", &field.to_string())).collect()
}

const ENTITY: &str = r"<?php

namespace App\BUNDLEBundle\Entity;

class Item#
{MEMBERS}
";

const ACCESSORS: &str = r"
    private ?string $fieldFIELD = null;

    public function getFieldFIELD(): ?string
    {
        return $this->fieldFIELD;
    }

    public function setFieldFIELD(?string $value): void
    {
        $this->fieldFIELD = $value;
    }
";

const CONTROLLER: &str = r"<?php

namespace App\BUNDLEBundle\Controller;

use App\BUNDLEBundle\Entity\Item#;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Response;

class Item#Controller extends AbstractController
{
    public function index(): Response
    {
        return $this->render('@BUNDLE/Item#/index.html.twig', ['items' => [new Item#()]]);
    }

    public function show(Item# $item): Response
    {
        return $this->render('@BUNDLE/Item#/show.html.twig', ['item' => $item]);
    }

    public function first(): Response
    {
        return $this->redirectToRoute('shop_item#_show', ['id' => 1]);
    }
}
";

const LISTENER: &str = r"<?php

namespace App\BUNDLEBundle\Listener;

use App\BUNDLEBundle\Entity\Item#;

class Item#Listener
{
    public function onSaved(Item# $item): void
    {
        $item->setField0(null);
    }
}
";

const HANDLER: &str = r"<?php

namespace App\BUNDLEBundle\Handler\Item#;

use App\BUNDLEBundle\Entity\Item#;

class VERB
{
    public function __invoke(Item# $source, Item# $target): void
    {STATEMENTS    }
}
";

const COPY_FIELD: &str = r"
        if (null !== $source->getFieldFIELD() && $source->getFieldFIELD() !== $target->getFieldFIELD()) {
            $target->setFieldFIELD(sprintf('%s (copy)', trim($source->getFieldFIELD())));
        }
";

const SERVICES: &str = r#"<container xmlns="http://symfony.com/schema/dic/services">
    <services>
        <service id="shop.controller.item#" class="App\BUNDLEBundle\Controller\Item#Controller" public="true" />
        <service id="shop.listener.item#" class="App\BUNDLEBundle\Listener\Item#Listener">
            <tag name="kernel.event_listener" event="shop.item#.saved" method="onSaved" />
        </service>
HANDLERS    </services>
</container>
"#;

const HANDLER_SERVICE: &str = r#"        <service id="shop.handler.item#.VERB" class="App\BUNDLEBundle\Handler\Item#\VERB">
            <argument type="service" id="shop.listener.item#" />
            <argument type="service" id="doctrine.orm.entity_manager" />
        </service>
"#;

const ROUTES: &str = "shop_item#_index:
  path: /items#
  controller: shop.controller.item#::index
shop_item#_show:
  path: /items#/{id}
  controller: shop.controller.item#::show
";

const INDEX_PAGE: &str = r#"{% extends '@BUNDLE/layout.html.twig' %}
{% block content %}
    {% for item in items %}<a href="{{ path('shop_item#_show', {id: item.field0}) }}">{{ item.field1 }}</a>{% endfor %}
{% endblock %}
"#;

const SHOW_PAGE: &str = r#"{% extends '@BUNDLE/layout.html.twig' %}
{% block content %}
    <link rel="canonical" href="{{ url('shop_item#_show', {id: item.field0}) }}">
    {{ include('@BUNDLE/Item#/_fields.html.twig') }}
{% endblock %}
"#;

const MAPPED_FIELD: &str =
    "    <field name=\"fieldFIELD\" column=\"field_FIELD\" type=\"string\" nullable=\"true\" />\n";
const SHOWN_FIELD: &str = "<p>{{ 'item#.fieldFIELD.label'|trans }}: {{ item.fieldFIELD }}</p>\n";
const LABELS: &str = "item#.fieldFIELD.label: The name of field FIELD\n\
                      item#.fieldFIELD.help: What a customer should know before filling in this field\n";
const PROSE: &str =
    "When an administrator changes field FIELD of an item, and saves it, then its page shows the new value.\n";
