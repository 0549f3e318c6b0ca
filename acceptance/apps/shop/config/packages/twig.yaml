twig:
    strict_variables: true
    form_themes: ['form/fields.html.twig']
    globals:
        shop_name: '%app.shop_name%'
        shipping: '@app.shipping'
