#!/usr/bin/env bash
# .github/xtask-source has a line `SHA256  URL` for each processor's archive, or else the word `checkout`.
set -euo pipefail
source=.github/xtask-source
prefix=$RUNNER_TEMP/xtask
mkdir -p "$prefix/bin"
echo "$prefix/bin" >>"$GITHUB_PATH"

refuse() {
    echo "error: $1" >&2
    echo "hint: delete \`$source\` if it is there, run \`xtask new --ci github --xtask-release URL\`, and commit" >&2
    exit 2
}

[ -f "$source" ] || refuse "this repository does not say where its \`xtask\` comes from"
lines=$(sed 's/^\xef\xbb\xbf//; s/\r$//' "$source")

if grep -qx checkout <<<"$lines"; then
    # The dev profile is the one that `cargo xtask` and acceptance compile with.
    exec cargo install --locked --debug --path xtask --root "$prefix"
fi

processor=$(uname -m)
pin=$(grep -E -m 1 "^[0-9a-f]{64} +[^ ]+/php-serena-$processor-[a-z]+-linux-[a-z]+\.tar\.gz$" <<<"$lines") ||
    refuse "\`$source\` pins no archive for $processor"
read -r hash url <<<"$pin"
curl --fail --silent --show-error --location --retry 3 --output "$prefix/archive" --url "$url"
sha256sum --check --status <<<"$hash  $prefix/archive" || refuse "\`$url\` is not the archive that was pinned"
tar -xzf "$prefix/archive" -C "$prefix/bin" xtask
