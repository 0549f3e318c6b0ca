name: Release the programs

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: binaries-${{ github.ref }}

jobs:
  build:
    strategy:
      matrix:
        # The older Ubuntu, so that its programs run on an older C library.
        runner: [ubuntu-22.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - run: .ci/archive
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: ${{ matrix.runner }}
          path: out/php-serena-*.tar.gz

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the release
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          merge-multiple: true
      - run: |
          sha256sum php-serena-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes php-serena-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
