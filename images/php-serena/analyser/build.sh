#!/bin/sh
set -euo pipefail
mkdir -p /build
cp -r /inputs/php-serena-analyser/source /build/
cd /build/source
# One unit for each crate is optimised once. Several are optimised apart, and then again by LTO.
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1
cargo-install-offline /inputs/php-serena-analyser/packages php-serena-analyser ''
