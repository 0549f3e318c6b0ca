FROM scratch
COPY php_serena_plugin /opt/serena/plugin/php_serena_plugin
COPY metadata /opt/serena/plugin/php_serena_plugin-1.0.0.dist-info
COPY context.yml LICENSE /opt/serena/plugin/
