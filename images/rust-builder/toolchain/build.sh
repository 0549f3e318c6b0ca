#!/bin/sh
# Compiling needs Debian's files and none of its configuration, so dpkg is not run here.
set -euo pipefail
export HOME=/tmp
/inputs/rust/micromamba create --yes --quiet --offline --no-rc --always-copy --prefix /opt/rust --file /inputs/rust/explicit.txt

# The builder is exported and loaded on the way to the longest compile, so its size is waiting time.
cd /opt/rust
rm -rf conda-meta/history share/doc share/man bin/rustdoc bin/rust-analyzer bin/clippy-driver bin/*lto-dump \
    libexec/gcc/*/*/cc1plus libexec/gcc/*/*/f951 libexec/gcc/*/*/lto1 ./*/sysroot/usr/lib64/locale ./*/sysroot/usr/share
rm -rf /usr/share/doc /usr/share/locale /usr/share/man

mkdir -p /out/opt /out/etc /out/usr/local/bin
mkdir -m 1777 /out/tmp
mv /opt/rust /out/opt/
cp -a /bin /lib /lib64 /sbin /usr /out/
ln -s mawk /out/usr/bin/awk
install -m 755 /context/cargo-install-offline /out/usr/local/bin/
