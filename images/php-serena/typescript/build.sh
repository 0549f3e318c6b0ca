#!/bin/sh
set -euo pipefail
/inputs/node/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/node --file /inputs/node/explicit.txt

mkdir /opt/typescript
cd /opt/typescript
cp /inputs/typescript/package.json /inputs/typescript/package-lock.json .
PATH=/opt/node/bin:$PATH npm ci --offline --ignore-scripts --no-audit --no-fund --cache /tmp/npm
rm package.json package-lock.json node_modules/.package-lock.json

# npm has done its job, and would bring two hundred packages of its own.
cd /opt/node
rm -rf conda-meta/history include lib/node_modules man share lib/cmake lib/icu lib/pkgconfig
find bin ! -type d ! -name node -delete
find . -name '*.a' -delete

mkdir -p /out/opt
cp -a /opt/node /opt/typescript /out/opt/
