#!/bin/sh
set -euo pipefail
mkdir -p /out/opt/packed /out/usr/local/bin
for package in /inputs/rust-debian/packages/*.deb; do
    case $(uname -m):${package##*/} in
    # Where `upstream-rust` is, only cross-compiling needs these. Unpacked, they would double the size of the builder,
    # which every cold release exports and loads.
    x86_64:*-web[-_]* | x86_64:libllvm* | x86_64:libz3* | x86_64:*-cross[-_]* | x86_64:*-aarch64-*)
        cp "$package" /out/opt/packed/
        ;;
    *) sh /context/unpack-packages /out "$package" ;;
    esac
done
ln -s mawk /out/usr/bin/awk
ln -s gcc /out/usr/bin/cc
install -m 755 /context/cargo-install-offline /context/unpack-packages /out/usr/local/bin/
