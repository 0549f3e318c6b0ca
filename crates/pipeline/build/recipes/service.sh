#!/bin/sh
# The programs of a conda lock, or the files of a Debian one. No install script of Debian's runs.
set -eu
mkdir -p /out/opt
if [ -e /inputs/service/explicit.txt ]; then
    /inputs/service/micromamba create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix /opt/service \
        --file /inputs/service/explicit.txt
    # The history holds the time.
    rm -rf /opt/service/conda-meta/history /opt/service/include /opt/service/lib/*.a
    mv /opt/service /out/opt/
else
    for package in /inputs/service/packages/*.deb; do
        dpkg-deb --fsys-tarfile "$package" >/package.tar
        tar -xf /package.tar -C /out --keep-directory-symlink --exclude=./usr/share/doc --exclude=./usr/share/locale
    done
fi
