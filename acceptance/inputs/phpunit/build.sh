#!/bin/sh
# Debian's PHPUnit and what it needs, as one Composer package for a path repository.
set -euo pipefail
for package in /inputs/fixture-phpunit/packages/php*.deb; do
    dpkg-deb --extract "$package" /tmp/unpacked
done
mkdir -p /out/phpunit
cd /out/phpunit
cp -r /tmp/unpacked/usr/share/php library
find library -type l -delete
# Debian's autoloaders name each other by their installed paths.
find library -iname autoload.php -exec sed -i "s,'/usr/share/php/,'," {} +
cat >phpunit <<'PHP'
#!/usr/bin/env php
<?php
require $GLOBALS['_composer_autoload_path'];
set_include_path(__DIR__.'/library');
require 'PHPUnit/Autoload.php';
exit((new PHPUnit\TextUI\Application())->run($_SERVER['argv']));
PHP
chmod +x phpunit
version=$(dpkg-deb --field /inputs/fixture-phpunit/packages/phpunit_*.deb Version)
printf '{"name": "phpunit/phpunit", "version": "%s", "bin": ["phpunit"]}\n' "${version%%-*}" >composer.json
