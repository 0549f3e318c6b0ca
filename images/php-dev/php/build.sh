#!/bin/sh
set -euo pipefail
/inputs/php/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/php --file /inputs/php/explicit.txt

cd /opt/php
# What only builds against these libraries, and their own programs and servers.
rm -rf conda-meta/history include man sbin share/doc share/info share/man lib/cmake lib/icu lib/pgxs lib/php/build lib/pkgconfig
find bin ! -type d ! -name php ! -name 'phar*' -delete
find . -name '*.a' -delete
cp /context/php.ini lib/php.ini
# One trust store for PHP, curl and git.
ln -sf /etc/ssl/certs/ca-certificates.crt ssl/cert.pem

mkdir -p /out/opt /out/usr/bin /out/usr/local/bin
cp -a /opt/php /out/opt/
ln -s /opt/php/bin/php /out/usr/bin/php
install -m 755 /context/composer /out/usr/local/bin/composer
