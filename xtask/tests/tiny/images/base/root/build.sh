#!/bin/sh
set -eu
mkdir -p /out/var/lib/dpkg/info
cp -a /usr /out/
ar -p /context/inputs/busybox/packages/*.deb control.tar.xz >/control.tar.xz
tar -xJOf /control.tar.xz ./control >/out/var/lib/dpkg/status
tar -xJOf /control.tar.xz ./md5sums >/out/var/lib/dpkg/info/busybox-static.md5sums
