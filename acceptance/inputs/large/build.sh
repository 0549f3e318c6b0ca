#!/bin/sh
# Symfony's own source, as one project.
set -euo pipefail
for package in /inputs/bench-symfony/packages/php-symfony*.deb; do
    dpkg-deb --extract "$package" /tmp/unpacked
done
mkdir /out
cp -r /tmp/unpacked/usr/share/php/Symfony /out/src
find /out \( -type l -o -type f ! -name '*.php' \) -delete
