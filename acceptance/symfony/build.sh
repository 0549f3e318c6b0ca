#!/bin/sh
# Turns Debian's Symfony packages back into Composer packages, one folder each, for a path repository.
set -eu
for package in /inputs/fixture-symfony/packages/*.deb; do
    unpacked=$(mktemp -d)
    dpkg-deb --raw-extract "$package" "$unpacked"
    php /context/package.php "$unpacked" /out
done
