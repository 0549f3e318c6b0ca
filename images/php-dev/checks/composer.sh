#!/bin/sh
export HOME=/tmp COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_DISABLE_NETWORK=1
mkdir -p /tmp/greeting/src /tmp/application
printf %s '{"name": "acme/greeting", "version": "1.0.0", "autoload": {"psr-4": {"Acme\\": "src"}}}' >/tmp/greeting/composer.json
echo '<?php namespace Acme; class Greeting { const TEXT = "hello"; }' >/tmp/greeting/src/Greeting.php
cd /tmp/application || exit
echo '{
    "repositories": [{"type": "path", "url": "../greeting", "options": {"symlink": false}}, {"packagist": false}],
    "require": {"php": "^8.4", "acme/greeting": "^1"}
}' >composer.json
composer install --no-interaction </dev/null 2>/tmp/log || { cat /tmp/log; exit 1; }
sed -n /eprecat/p /tmp/log
composer show --name-only </dev/null | tr -d ' '
php -r 'require "vendor/autoload.php"; echo Acme\Greeting::TEXT, "\n";'
