#!/bin/sh
set -eu
/inputs/php/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/php --file /inputs/php/explicit.txt

cd /opt/php
rm -rf conda-meta/history include man share/doc share/info share/man bin/php-cgi bin/phpdbg
find . -name '*.a' -delete
cp /context/php.ini lib/php.ini
# One trust store for PHP, curl and git.
ln -sf /etc/ssl/certs/ca-certificates.crt ssl/cert.pem

# Only PHP goes on the PATH: the prefix also holds its own openssl, kinit and the like.
mkdir -p /out/opt /out/usr/bin /out/usr/local/bin
cp -a /opt/php /out/opt/
ln -s /opt/php/bin/php /out/usr/bin/php
install -m 755 /context/composer /out/usr/local/bin/composer
