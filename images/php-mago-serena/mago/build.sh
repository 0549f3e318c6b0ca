#!/bin/sh
set -euo pipefail
mkdir -p /build/source/.cargo
cd /build/source
tar -xzf /inputs/mago/source.tar.gz --strip-components=1 --no-same-owner
patch --strip=1 --fuzz=0 --batch </inputs/mago/source.patch
cp /context/profile.toml .cargo/config.toml
cargo-install-offline /inputs/mago/packages mago language-server
install -D -m 644 -t /out/usr/src/mago /inputs/mago/source.patch
