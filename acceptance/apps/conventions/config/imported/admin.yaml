home:
    path: /
    controller: app.dashboard::home
    host: '{tenant}.example.com'

user:
    path: /users/{id}.{_format}
    controller: App\Admin\Dashboard::user
    methods: GET|PUT
    format: html
