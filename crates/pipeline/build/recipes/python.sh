#!/bin/sh
set -eu
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix /opt/python \
    --file /inputs/runtime/explicit.txt

# The history holds the time. Nothing is installed or compiled in the image.
cd /opt/python
rm -rf conda-meta/history include man share/doc share/man share/terminfo lib/terminfo lib/cmake lib/pkgconfig lib/*.a
for library in lib/python3*/; do
    (cd "$library" && rm -rf config-* ensurepip idlelib test tkinter turtledemo)
done

# Sealing resets file times, which would make ordinary .pyc files stale. With more than one job they vary.
bin/python3 -B -m compileall -q -f -j1 --invalidation-mode unchecked-hash "$(bin/python3 -B -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

mkdir -p /out/opt
cp -a /opt/python /out/opt/
