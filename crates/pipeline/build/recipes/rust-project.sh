#!/bin/sh
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/rust \
    --file /inputs/runtime/explicit.txt
export PATH="/opt/rust/bin:$PATH" CARGO_HOME=/build/cargo-home CARGO_PROFILE_RELEASE_STRIP=true
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=gcc

mkdir -p /tmp /build
cp -R /inputs/server/source /build/
cd "/build/source/$(cat /inputs/server/member)"
# The installer looks for both in the crate's folder. Cargo still reads the workspace's lock.
export CARGO_TARGET_DIR="$PWD/target"
touch Cargo.lock
while IFS= read -r program; do
    sh /context/cargo-install-offline /inputs/server/packages "$program" "$(cat /inputs/server/features)" </dev/null
done </inputs/server/programs
