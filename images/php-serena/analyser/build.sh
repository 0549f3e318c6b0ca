#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-analyser/source /build/
cd /build/source
cargo-install-offline /inputs/php-serena-analyser/packages php-serena-analyser ''
