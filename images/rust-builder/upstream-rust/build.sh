#!/bin/sh
set -euo pipefail
export HOME=/tmp
/inputs/rust/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/rust --file /inputs/rust/explicit.txt

# The builder is exported and loaded on the way to the longest compile, so its size is waiting time.
cd /opt/rust
rm -rf conda-meta libexec share bin/*clippy* bin/*fmt bin/rustdoc bin/rust-analyzer \
    lib/rustlib/*/bin/llvm-* lib/rustlib/*/bin/llc lib/rustlib/*/bin/opt lib/rustlib/*/bin/wasm-* lib/rustlib/*/lib/librustc-*_rt.*
mkdir -p /out/opt
mv /opt/rust /out/opt/
