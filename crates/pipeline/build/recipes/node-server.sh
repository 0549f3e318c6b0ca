#!/bin/sh
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/node \
    --file /inputs/runtime/explicit.txt

# Install scripts may note where they ran, so this is the place that the image has too.
mkdir -p /opt/server /out/opt /tmp
cd /opt/server
cp /inputs/server/package.json .
PATH=/opt/node/bin:$PATH node /context/install.cjs
rm -f package.json node_modules/.package-lock.json
mv /opt/server /out/opt/
