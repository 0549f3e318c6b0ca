#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-launcher/source /build/
cd /build/source
# The survey of a project is its longest job, and level 1 is fast enough for that.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1
cargo-install-offline /inputs/php-serena-launcher/packages php-serena-launcher ''
