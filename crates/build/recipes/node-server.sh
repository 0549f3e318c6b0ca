#!/bin/sh
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/node \
    --file /inputs/runtime/explicit.txt

mkdir -p /out/opt/server
cd /out/opt/server
cp /inputs/server/package.json /inputs/server/package-lock.json .
PATH=/opt/node/bin:$PATH npm ci --offline --ignore-scripts --no-audit --no-fund --cache /tmp/npm
rm package.json package-lock.json node_modules/.package-lock.json
