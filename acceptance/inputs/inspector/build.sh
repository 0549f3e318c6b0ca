#!/bin/sh
set -euo pipefail
/inputs/node/micromamba create --yes --quiet --offline --no-rc --prefix /build/node --file /inputs/node/explicit.txt
mkdir /out
cd /out
cp /inputs/inspector/package.json /inputs/inspector/package-lock.json .
PATH=/build/node/bin:$PATH npm ci --offline --ignore-scripts --no-audit --no-fund --no-bin-links --cache /tmp/npm
