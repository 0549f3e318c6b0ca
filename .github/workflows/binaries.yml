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
        include:
          # Static, so that the programs run whatever C library a machine has.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update -q && sudo apt-get install -q --yes musl-tools
      - run: rustup target add "$CARGO_BUILD_TARGET" && .ci/archive
        env:
          CARGO_BUILD_TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.runner }}
          path: out/php-serena-*.tar.gz

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the release
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          merge-multiple: true
      - run: |
          sha256sum php-serena-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes php-serena-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
