security:
    password_hashers:
        App\Entity\Customer: auto
    providers:
        customers:
            entity:
                class: App\Entity\Customer
                property: email
    firewalls:
        main:
            lazy: true
            provider: customers
            form_login:
                login_path: account_login
                check_path: account_login
                default_target_path: account_profile
            logout:
                path: account_logout
                target: catalog_home
    role_hierarchy:
        ROLE_ADMIN: ROLE_USER
    access_control:
        - { path: ^/admin, roles: ROLE_ADMIN }

when@test:
    security:
        password_hashers:
            App\Entity\Customer: plaintext
