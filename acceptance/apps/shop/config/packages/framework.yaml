framework:
    secret: '%env(APP_SECRET)%'
    http_method_override: false
    handle_all_throwables: true
    csrf_protection: true
    session: true
    default_locale: en
    enabled_locales: '%app.locales%'
    translator:
        default_path: '%kernel.project_dir%/translations'
        fallbacks: [en]

when@test:
    framework:
        test: true
        session:
            storage_factory_id: session.storage.factory.mock_file
