#!/bin/sh
# Runs in a root that was only unpacked, and lets dpkg install every locked package into it properly.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive DEBCONF_NONINTERACTIVE_SEEN=true LC_ALL=C
cd /inputs/debian/packages
mkdir -p /var/lib/dpkg /etc/dpkg/dpkg.cfg.d
: >/var/lib/dpkg/status
cp /context/dpkg-excludes /etc/dpkg/dpkg.cfg.d/excludes

# Maintainer scripts take these few for granted, so they go in first and against their own dependencies.
force() { dpkg --force-depends --force-unsafe-io "$@"; }
ln -s mawk /usr/bin/awk
force --install base-passwd_*.deb
force --install base-files_*.deb dpkg_*.deb libc6_*.deb perl-base_*.deb
rm /usr/bin/awk
force --install mawk_*.deb debconf_*.deb

set -- ./*.deb
# Composer depends on PHP, which is in a later layer unless the lock has Debian's own.
if [ -z "$(find . -name 'php-common_*.deb')" ]; then
    mkdir -p /tmp/provider/DEBIAN
    cp /context/provider.control /tmp/provider/DEBIAN/control
    dpkg-deb --build /tmp/provider /tmp/provider.deb
    set -- "$@" /tmp/provider.deb
fi
force --unpack "$@"
force --configure --pending
apt-get check

# The image has no useradd. `!` is a password that nothing matches.
echo 'dev:!:1000:1000::/home/dev:/bin/bash' >>/etc/passwd
echo 'dev:!:1000:' >>/etc/group
install -d -o 1000 -g 1000 /home/dev /workspace

# Logs and caches hold times. The first root brought manuals and translations that dpkg was told to skip.
rm -rf /var/cache/ldconfig/aux-cache /var/cache/debconf/*-old /var/cache/apt/*.bin /var/lib/dpkg/*-old /var/log/*.log \
    /usr/share/info/* /usr/share/locale/* /usr/share/man/*
find /usr/share/doc -type f ! -name copyright -delete

# The engine mounts things of its own at the paths that are left out here.
mkdir /out
cd /
tar -c --exclude=etc/hostname --exclude=etc/hosts --exclude=etc/resolv.conf \
    bin boot etc home lib* root sbin usr var workspace | tar -C /out -xp --numeric-owner
cd /out
mkdir dev mnt opt proc run srv sys
mkdir -m 1777 tmp run/lock
