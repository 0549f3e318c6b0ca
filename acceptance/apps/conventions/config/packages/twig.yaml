twig:
    paths:
        '%kernel.project_dir%/themes/admin': Admin
    form_themes: ['form/theme.html.twig']
    globals:
        notifier: '@app.notifier'
