#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-index/source /build/
cd /build/source
cargo-install-offline /inputs/php-serena-index/packages php-serena-index ''
