#!/bin/sh
# The links of Serena's chain that come after the host's checks of the source, the locks and the patch.
set -euo pipefail
export UV_OFFLINE=1 UV_NO_CACHE=1 UV_NO_INSTALLER_METADATA=1 UV_LINK_MODE=copy PYTHONDONTWRITEBYTECODE=1
conda() {
    "/inputs/$1/micromamba" create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix "$2" --file "/inputs/$1/explicit.txt"
}
inputs=/inputs/serena
conda python /opt/serena/python
conda uv /build/uv
PATH=/build/uv/bin:$PATH
python=/opt/serena/python/bin/python3
environment=/opt/serena/environment
site=$environment/lib/python3.13/site-packages

mkdir /build/source
cd /build/source
tar -xzf "$inputs"/source/source.tar.gz --strip-components=1 --no-same-owner
cp "$inputs"/pyproject.toml pyproject.toml
cp "$inputs"/source/effective.uv.lock uv.lock
sha256sum pyproject.toml uv.lock >/build/before.sha256

# The build tools stay out of Serena's environment, because they need another pathspec.
uv venv --quiet --python "$python" /build/tools
uv pip install --python /build/tools --no-index --find-links "$inputs"/tools --require-hashes --no-deps -r "$inputs"/tools.txt

# `--locked` refuses a lock that does not follow from the manifest.
uv export --quiet --python "$python" --locked --no-dev --no-emit-project --output-file /build/requirements.txt
"$python" -m venv --without-pip "$environment"
uv pip install --python /build/tools --prefix "$environment" --no-index --find-links "$inputs"/packages \
    --require-hashes --no-deps --no-build-isolation -r /build/requirements.txt
uv build --python /build/tools --wheel --no-build-isolation --out-dir /build/wheel .
uv pip install --python "$environment" --no-index --no-deps --find-links /build/wheel serena-agent
uv pip check --python "$environment"

if ! sha256sum --check --quiet /build/before.sha256; then
    printf 'the install changed the manifest or the lock: expected\n%s\nfound\n%s\n' \
        "$(cat /build/before.sha256)" "$(sha256sum pyproject.toml uv.lock)" >&2
    exit 1
fi

# The dependencies' scripts were written for the build tools' interpreter, and nothing here runs them.
find "$environment/bin" -type f -exec grep -q '^#!/build/' {} \; -delete
# Windows and Android binaries, for a dashboard that is switched off. No inventory would name them.
rm -r "$site/webview/lib"
echo /opt/serena/plugin >"$site/php_serena_plugin.pth"
cd /opt/serena/python
# The interpreter is linked statically, so libpython would serve only programs that embed it. Nothing has a terminal.
rm -rf conda-meta/history include man share/doc share/man share/terminfo lib/terminfo lib/cmake lib/pkgconfig lib/libpython3* \
    lib/python3.13/config-* lib/python3.13/ensurepip lib/python3.13/idlelib lib/python3.13/test lib/python3.13/tkinter \
    lib/python3.13/turtledemo
find bin ! -type d ! -name python ! -name python3 ! -name python3.13 -delete
# Two thirds of the interpreter are tables for a debugger.
for package in /inputs/binutils/packages/*.deb; do
    dpkg-deb --extract "$package" /build/binutils
done
LD_LIBRARY_PATH=$(echo /build/binutils/usr/lib/*-linux-gnu) \
    /build/binutils/usr/bin/strip --strip-debug bin/python3.13 lib/python3.13/lib-dynload/*.so
find "$site" -type f \( -name '*.h' -o -name '*.c' \) -delete
find /opt/serena \( -name '*.a' -o -name __pycache__ -o -name .lock \) -prune -exec rm -rf {} +

# Sealing resets file times, which would make ordinary .pyc files stale. With more than one job they vary.
"$python" -m compileall -q -f -j1 --invalidation-mode unchecked-hash "$PWD/lib/python3.13" "$site"

mkdir -p /out/opt /out/usr/src
cp -a /opt/serena /out/opt/
cp -r "$inputs"/source /out/usr/src/serena
install -D -m 644 -t /out/usr/share/licenses/serena /build/source/LICENSE /build/source/LICENSES/*
