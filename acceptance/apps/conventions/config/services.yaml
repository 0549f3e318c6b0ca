imports:
    - { resource: services/ }

parameters:
    app.admin_prefix: backstage
    app.sender: 'robot@%app.domain%'
    app.domain: example.com

services:
    _defaults:
        autowire: true
        autoconfigure: true

    App\:
        resource: ../src/
        exclude:
            - ../src/{Entity,Message}
            - ../src/Kernel.php
            - ../src/Listener/Tagged.php

    app.dashboard:
        class: App\Admin\Dashboard
        tags: [controller.service_arguments]

    app.notifier: '@App\Notify\Mailer'

    App\Notify\Mailer:
        arguments:
            $dsn: '%env(MAILER_DSN)%'
        calls:
            - setSender: ['%app.sender%']

    App\Notify\Retrying:
        decorates: App\Notify\Mailer
        decoration_priority: 5
        arguments: ['@.inner']

    app.clock:
        class: DateTimeImmutable
        factory: ['@App\Notify\Clocks', fixed]

when@dev:
    services:
        app.profiled:
            class: App\Notify\Mailer
            arguments: ['dev://', '@?app.absent']
