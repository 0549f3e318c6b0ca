parameters:
    app.shop_name: Paper Lantern
    app.locales: [en, de]
    app.currency: EUR
    app.page_size: 3
    app.shipping.flat_rate: 490
    app.shipping.free_from: 3000

services:
    _defaults:
        autowire: true
        autoconfigure: true
        bind:
            string $currency: '%app.currency%'
            $locales: '%app.locales%'

    App\:
        resource: '../src/'
        exclude:
            - '../src/Entity/'
            - '../src/Kernel.php'

    app.shipping:
        class: App\Pricing\ShippingCalculator
        arguments:
            $flatRate: '%app.shipping.flat_rate%'
        calls:
            - setFreeFrom: ['%app.shipping.free_from%']

    App\Pricing\ShippingCalculator: '@app.shipping'

    app.price_formatter:
        class: App\Pricing\PriceFormatter

    App\Twig\ShopExtension:
        arguments:
            $formatter: '@app.price_formatter'

    App\EventListener\ShopHeaderListener:
        arguments:
            $shopName: '%app.shop_name%'
        tags:
            - { name: kernel.event_listener, event: kernel.response, method: addHeader }
