#!/bin/sh
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/node \
    --file /inputs/runtime/explicit.txt

# The history holds the time. npm would bring two hundred packages that no lock names.
cd /opt/node
rm -rf conda-meta/history include lib/node_modules man share lib/cmake lib/icu lib/pkgconfig lib/*.a \
    bin/corepack bin/npm bin/npx

mkdir -p /out/opt
cp -a /opt/node /out/opt/
