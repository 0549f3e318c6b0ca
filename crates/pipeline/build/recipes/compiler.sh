#!/bin/sh
# This comes before a layer's own script. The compiler goes into the build's root, of which the layer takes nothing.
set -eu
for package in /inputs/compiler/packages/*.deb; do
    dpkg-deb --fsys-tarfile "$package" >/package.tar
    tar -xf /package.tar -C / --keep-directory-symlink --skip-old-files --exclude=./usr/share/doc
done
ln -sf gcc /usr/bin/cc
ln -sf g++ /usr/bin/c++
ln -sf mawk /usr/bin/awk

# Debugging information would hold the path of a temporary folder, and no two builds would be alike.
export CC=gcc CXX=g++ CFLAGS='-O2 -g0' CXXFLAGS='-O2 -g0' LDFLAGS='-s'
# A package can bring its own node-gyp, whose bytecode would hold the time.
export PYTHONDONTWRITEBYTECODE=1
# conda's Python names conda's compiler, and node-gyp would download the headers that Node has brought.
export LDSHARED='gcc -shared' LDCXXSHARED='g++ -shared'
export npm_config_nodedir=/opt/node npm_config_build_from_source=true CPATH=/opt/node/include JOBS=max
