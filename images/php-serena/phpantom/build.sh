#!/bin/sh
set -euo pipefail
mkdir -p /build/source/.cargo
cd /build/source
tar -xzf /inputs/phpantom/source.tar.gz --strip-components=1 --no-same-owner
patch --strip=1 --fuzz=0 --batch </inputs/phpantom/source.patch
cp /context/profile.toml .cargo/config.toml

# The build script takes these for the stubs that it would otherwise download.
stubs=stubs/jetbrains/phpstorm-stubs
mkdir -p "$stubs"
tar -C "$stubs" -xzf /inputs/phpantom/assets/mago-prelude-*.crate --strip-components=3 --wildcards '*/assets/extensions/*.php'
(cd "$stubs" && awk -f /context/stub-map.awk -- *.php) >/build/stub-map
mv /build/stub-map "$stubs/PhpStormStubsMap.php"
sed -n 's/^commit = "\(.*\)"$/\1/p' stubs.lock >"$stubs/.commit"

cargo-install-offline /inputs/phpantom/packages phpantom_lsp offline-stubs
install -D -m 644 -t /out/usr/src/phpantom /inputs/phpantom/source.patch
