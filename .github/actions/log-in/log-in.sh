#!/usr/bin/env bash
set -euo pipefail

if [ -z "$REGISTRY" ]; then
    REGISTRY=ghcr.io/${GITHUB_REPOSITORY,,}
    # A new package can be private there, and no workflow can make it public.
    PRIVATE=true
fi
printf 'registry=%s\nprivate=%s\n' "$REGISTRY" "$PRIVATE" >>"$GITHUB_OUTPUT"

if [ "$PUSHES" = true ] || [ -n "$PRIVATE" ]; then
    printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
fi
