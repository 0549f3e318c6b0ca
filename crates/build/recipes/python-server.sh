#!/bin/sh
set -eu
export PYTHONDONTWRITEBYTECODE=1
/inputs/runtime/micromamba create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix /opt/python \
    --file /inputs/runtime/explicit.txt
/opt/python/bin/python3 -m venv --without-pip /opt/server
python=/opt/server/bin/python

# The pip that Python itself carries, which stays out of the image.
set -- /opt/python/lib/python3*/ensurepip/_bundled/pip-*.whl
"$python" -m zipfile --extract "$1" /pip
mkdir -p /tmp
"$python" /pip/pip install --quiet --no-index --no-cache-dir --no-compile --no-deps --disable-pip-version-check \
    --root-user-action=ignore --no-warn-script-location --find-links /inputs/server/packages --find-links /inputs/server/tools \
    --require-hashes --requirement /inputs/server/requirements.txt
"$python" /pip/pip check --disable-pip-version-check --no-cache-dir

# Some packages hold templates that are named *.py and do not compile.
"$python" -m compileall -qq -f -j1 --invalidation-mode unchecked-hash /opt/server/lib || true

mkdir -p /out/opt
mv /opt/server /out/opt/
