services:
    app.tagged:
        class: App\Listener\Tagged
        tags:
            - { name: kernel.event_listener, event: kernel.exception }
            - kernel.event_listener: { event: app.published, method: announce, priority: -3 }
