#!/bin/sh
set -eu
mkdir -p /out/var/lib/dpkg
cp -a /usr /out/
ar -p /context/inputs/busybox/packages/*.deb control.tar.xz | tar -xJO ./control >/out/var/lib/dpkg/status
