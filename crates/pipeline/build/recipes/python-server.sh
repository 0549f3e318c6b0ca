#!/bin/sh
set -eu
export PYTHONDONTWRITEBYTECODE=1 UV_NO_INSTALLER_METADATA=1
conda() {
    "/inputs/$1/micromamba" create --yes --quiet --offline --no-rc --no-pyc --always-copy --prefix "$2" \
        --file "/inputs/$1/explicit.txt"
}
conda runtime /opt/python
conda installer /installer
/opt/python/bin/python3 -m venv --without-pip /opt/server
python=/opt/server/bin/python

# uv resolved the lock, and no other installer reads every package's metadata as it does. It also refuses a package
# whose dependency the lock lacks.
mkdir -p /tmp
/installer/bin/uv pip install --quiet --python "$python" --offline --no-index --no-cache --link-mode copy \
    --find-links /inputs/server/packages --find-links /inputs/server/tools \
    --require-hashes --requirements /inputs/server/requirements.txt
rm -f /opt/server/.lock

# Some packages hold templates that are named *.py and do not compile.
"$python" -m compileall -qq -f -j1 --invalidation-mode unchecked-hash /opt/server/lib || true

mkdir -p /out/opt
mv /opt/server /out/opt/
