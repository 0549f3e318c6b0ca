#!/bin/sh
# The project's own packages, for the `node_modules` that the layer below has filled with their dependencies.
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/node \
    --file /inputs/runtime/explicit.txt
export PATH="/opt/node/bin:$PATH"

mkdir -p /tmp /out/opt/server
cp -R /inputs/server/source /build
cd /build
# Its settings are for a registry, and `ignore-scripts` there would pass over the scripts that are named.
rm -f .npmrc
node /context/install.cjs
node /context/project.cjs
