#!/bin/sh
# Debian's packages, unpacked as in a distroless image. Their install scripts are not run.
set -eu
mkdir -p /out/var/lib/dpkg/status.d
for package in /inputs/system/packages/*.deb; do
    dpkg-deb --fsys-tarfile "$package" >/package.tar
    tar -xf /package.tar -C /out --keep-directory-symlink --preserve-permissions --numeric-owner
    # Inventories and scanners know such a package by this file.
    dpkg-deb --field "$package" >"/out/var/lib/dpkg/status.d/$(dpkg-deb --field "$package" Package)"
done

cd /out
rm -rf usr/share/info usr/share/lintian usr/share/locale usr/share/man
for file in usr/share/doc/*/*; do
    [ "${file##*/}" = copyright ] || rm -rf "$file"
done
printf 'root:x:0:0::/tmp:/bin/sh\nserver:x:1000:1000::/tmp:/bin/sh\n' >etc/passwd
printf 'root:x:0:\nserver:x:1000:\n' >etc/group
# An older runc gives the sandbox's /tmp the mode that it has here.
mkdir -p tmp
chmod 1777 tmp
