#!/bin/sh
# Turns Debian's Symfony packages back into Composer packages, one folder each, for a path repository.
# Usage: build.sh [PACKAGES OUTPUT]
set -euo pipefail
here=$(dirname "$0")
packages=${1:-/inputs/fixture-symfony/packages}
output=${2:-/out}
for package in "$packages"/*.deb; do
    unpacked=$(mktemp -d)
    dpkg-deb --raw-extract "$package" "$unpacked"
    php "$here/package.php" "$unpacked" "$output"
done
cp -r "$here/doctrine-bundle" "$output"
