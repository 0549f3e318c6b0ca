#!/bin/sh
# Debian's Node with the packages of one npm lock, for an image that has neither.
set -euo pipefail
for package in /inputs/test-node/packages/*.deb; do
    dpkg-deb --extract "$package" /tmp/unpacked
done
mkdir -p /out/bin /out/lib
cp /tmp/unpacked/usr/bin/node /out/lib/
for library in /tmp/unpacked/usr/lib/*-linux-gnu/*.so.*; do
    # A program asks for `libNAME.so.MAJOR`.
    case $library in *.so.*.*) ;; *) cp -L "$library" /out/lib/ ;; esac
done
cat >/out/bin/node <<'SH'
#!/bin/sh
lib=$(dirname "$(readlink -f "$0")")/../lib
LD_LIBRARY_PATH=$lib exec "$lib/node" "$@"
SH
chmod +x /out/bin/node
# Debian's Node loads some of its own modules from `/usr/share/nodejs`, so this folder must be mounted there.
cp -rL /tmp/unpacked/usr/share/nodejs /out/share
ln -s /out/share /usr/share/nodejs

cd /out
bin/node /context/unpack.cjs /inputs/*/package-lock.json
