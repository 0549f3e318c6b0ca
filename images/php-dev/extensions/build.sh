#!/bin/sh
# Compiles as phpize would, which spares the builder autoconf and make.
set -euo pipefail
/inputs/php/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/php --file /inputs/php/explicit.txt
headers=/opt/php/include/php

# PHP 8.5 keeps this header under its newer name alone.
mkdir -p /build/include/ext/standard /out/opt/php/lib/php/extensions /out/var/lib/dpkg/status.d
echo '#include <zend_smart_string.h>' >/build/include/ext/standard/php_smart_string.h

# Usage: compile NAME FLAGS…
compile() {
    name=$1
    shift
    tar -C /build -xzf /inputs/php-extensions/packages/php-"$name"_*.orig.tar.gz --no-same-owner
    cd /build/"$name"-*
    install -D -m 644 -t "/out/usr/share/licenses/php-$name" LICENSE
    # So that inventories and scanners know it as Debian's package.
    printf 'Package: php-%s\nStatus: install ok installed\nArchitecture: %s\nVersion: %s\n' \
        "$name" "$(dpkg --print-architecture)" "${PWD##*-}" >"/out/var/lib/dpkg/status.d/php-$name"
    "$CC" -shared -fPIC -O2 -s -fvisibility=hidden -D_GNU_SOURCE -DZEND_COMPILE_DL_EXT "$@" -I. -I/opt/php/include \
        -I"$headers" -I"$headers/main" -I"$headers/TSRM" -I"$headers/Zend" -I"$headers/ext" -I/build/include \
        ./*.c -o "/out/opt/php/lib/php/extensions/$name.so"
}
compile pcov -DCOMPILE_DL_PCOV
compile redis -DCOMPILE_DL_REDIS -DHAVE_REDIS_JSON -DPHP_SESSION
