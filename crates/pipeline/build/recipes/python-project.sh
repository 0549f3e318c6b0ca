#!/bin/sh
# The project's own packages, for the environment that the layer below has filled with their dependencies.
set -eu
export PYTHONDONTWRITEBYTECODE=1 UV_NO_INSTALLER_METADATA=1
# The build has no repository from which to tell a version.
export SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0
conda() {
    "/inputs/$1/micromamba" create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix "$2" \
        --file "/inputs/$1/explicit.txt"
}
conda runtime /opt/python
conda installer /installer
/opt/python/bin/python3 -m venv --without-pip /opt/server
python=/opt/server/bin/python
uv() { /installer/bin/uv "$@" --python "$python" --offline --no-index --no-cache --no-config; }

mkdir -p /tmp /wheels
cp -R /inputs/server/source /build
cd /build
while IFS= read -r member; do
    uv build --wheel --no-sources --find-links /inputs/server/tools --out-dir /wheels "$member" </dev/null
done </inputs/server/members
for wheel in /wheels/*.whl; do
    [ ! -e "$wheel" ] || uv pip install --quiet --no-deps --link-mode copy "$wheel"
done
rm -f /opt/server/.lock

if [ -e /inputs/server/application ]; then
    cp -R "/inputs/server/source/$(cat /inputs/server/application)" /opt/server/app
    install -D -m 644 /inputs/server/METADATA /opt/server/app.dist-info/METADATA
fi

# Some projects hold templates that are named *.py and do not compile.
"$python" -m compileall -qq -f -j1 --invalidation-mode unchecked-hash /opt/server || true

mkdir -p /out/opt
mv /opt/server /out/opt/
