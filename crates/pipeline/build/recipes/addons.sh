#!/bin/sh
# This follows a Node layer's own script. Of what node-gyp has made, only the addons and their libraries are loaded.
find /out -path '*/build/config.gypi' >/addons
while IFS= read -r settings; do
    (cd "${settings%/*}" && rm -rf config.gypi Makefile ./*.Makefile ./*.mk deps node_gyp_bins \
        Release/.deps Release/obj Release/obj.target Release/*.a)
done </addons
