#!/bin/sh
# Debian's packages, unpacked as in a distroless image.
set -eu
records=/out/var/lib/dpkg/status.d
mkdir -p $records
for package in /inputs/system/packages/*.deb; do
    dpkg-deb --fsys-tarfile "$package" >/package.tar
    tar -xf /package.tar -C /out --keep-directory-symlink --preserve-permissions --numeric-owner
    # Inventories and scanners know such a package by these two files.
    name=$(dpkg-deb --field "$package" Package)
    dpkg-deb --field "$package" >"$records/$name"
    dpkg-deb --control "$package" "/control-$name"
    if [ -e "/control-$name/md5sums" ]; then cp "/control-$name/md5sums" "$records/$name.md5sums"; fi
done

# Install scripts need Debian's essential packages. Where those are bootstrapped, the scripts run here, and the image
# takes the links that they make, such as `awk` or `libblas.so.3`. Their other files hold times and random keys.
if [ -x /usr/sbin/update-passwd ]; then
    export PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive
    force() { dpkg --force-depends --force-unsafe-io "$@"; }
    cd /inputs/system/packages
    : >/var/lib/dpkg/status
    ln -s mawk /usr/bin/awk
    force --install base-passwd_*.deb
    force --install base-files_*.deb dpkg_*.deb libc6_*.deb perl-base_*.deb
    rm /usr/bin/awk
    force --install mawk_*.deb debconf_*.deb
    force --unpack ./*.deb
    force --configure --pending
    find /etc /usr /var/lib -type l ! -path /etc/mtab >/links
    while IFS= read -r link; do
        [ -L "/out$link" ] || [ -e "/out$link" ] || cp --no-dereference --parents "$link" /out
    done </links
fi

cd /out
rm -rf usr/share/info usr/share/lintian usr/share/locale usr/share/man
for file in usr/share/doc/*/*; do
    [ "${file##*/}" = copyright ] || rm -rf "$file"
done
# Python's ctypes finds a library only through this cache. The other one holds times.
if [ -x usr/sbin/ldconfig ]; then
    usr/sbin/ldconfig -r /out
    rm -rf var/cache/ldconfig
fi
printf 'root:x:0:0::/tmp:/bin/sh\nserver:x:1000:1000::/tmp:/bin/sh\n' >etc/passwd
printf 'root:x:0:\nserver:x:1000:\n' >etc/group
# A server with a mount runs as its caller, whom no passwd names.
if [ -e $records/libnss-unknown ]; then printf 'passwd: files unknown\n' >etc/nsswitch.conf; fi
# An older runc gives the sandbox's /tmp the mode that it has here.
mkdir -p tmp
chmod 1777 tmp
