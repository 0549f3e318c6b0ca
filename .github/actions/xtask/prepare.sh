#!/usr/bin/env bash
# Makes a runner fit to resolve locks, build images and run their acceptance.
set -euo pipefail

# GitHub's Podman ignores limits on memory and processes, so acceptance could not check them.
echo XTASK_ENGINE=docker >>"$GITHUB_ENV"

# Debian's packages are resolved from signed metadata.
if [ ! -e /usr/share/keyrings/debian-archive-keyring.gpg ]; then
    sudo apt-get update -q
    sudo apt-get install -q --yes debian-archive-keyring
fi

# GitHub promises only 14 GB. Its runners are thrown away, and nobody else's may lose these folders.
wanted_gib=30
free_gib=$(df --output=avail --block-size=1G . | tail -n 1)
if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && ((free_gib < wanted_gib)); then
    sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /opt/hostedtoolcache/CodeQL
fi
