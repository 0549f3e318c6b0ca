#!/bin/sh
# Downloads packages of a Debian suite with what they need, from the mirror that this machine's apt uses.
# Usage: download.sh SUITE FOLDER PROVIDED PACKAGE…, where PROVIDED lists with commas what is not to be downloaded.
set -eu
suite=$1 folder=$2 provided=$3
shift 3

# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror; run \`apt-get update\`" >&2
    exit 1
fi

state=$(mktemp -d)
trap 'rm -r "$state"' EXIT
mkdir -p "$state/etc/apt/apt.conf.d" "$state/etc/apt/preferences.d" "$state/var/lib/apt/lists/partial" \
    "$state/var/cache/apt" "$folder/partial"
source="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror"
echo "$source $suite main" >"$state/etc/apt/sources.list"
# It holds only what differs from sid.
if [ "$suite" = experimental ]; then
    echo "$source sid main" >>"$state/etc/apt/sources.list"
fi
printf 'Package: provided-elsewhere\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nProvides: %s\n' \
    "$provided" >"$state/status"
# The mirror is used with the machine's own settings for it, such as a proxy.
apt-config dump Acquire >"$state/apt.conf"
# With `Dir` moved, none of the machine's own state is read or changed.
cat >>"$state/apt.conf" <<EOF
Dir "$state/"; Dir::State::status "$state/status"; Dir::Cache::archives "$folder"; APT::Default-Release "$suite";
APT::Install-Recommends false; APT::Update::Error-Mode any; APT::Sandbox::User root; Debug::NoLocking true;
Acquire::Languages none;
EOF

export APT_CONFIG="$state/apt.conf"
apt-get update -qq
apt-get install -qq --yes --download-only -- "$@"
