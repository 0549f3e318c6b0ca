#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-launcher/source /build/
cd /build/source
cargo-install-offline /inputs/php-serena-launcher/packages php-serena-launcher ''
