#!/bin/sh
set -euo pipefail
modules=/out/opt/typescript/node_modules
# An archive is named `@SCOPE+NAME-VERSION.tgz`.
for archive in /inputs/typescript/packages/*.tgz; do
    name=$(basename "${archive%-*}" | tr + /)
    mkdir -p "$modules/$name"
    tar -xzf "$archive" -C "$modules/$name" --strip-components=1 --no-same-owner
done
# The package `typescript` chooses the platform's program. Its code needs Node, which the image lacks.
find "$modules/typescript" -mindepth 1 -maxdepth 1 ! -name package.json ! -name LICENSE ! -name NOTICE.txt -exec rm -r {} +
cd /out/opt/typescript
ln -s node_modules/@typescript/typescript-*/lib lib
