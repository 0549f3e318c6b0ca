#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-symfony/source /build/
cd /build/source
cargo-install-offline /inputs/php-serena-symfony/packages php-serena-symfony ''
