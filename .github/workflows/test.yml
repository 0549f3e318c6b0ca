# The tests of this project's own programs. `xtask new --ci github` gives no other repository this workflow.
name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    environment: read
    permissions:
      contents: read
      packages: read # for a private registry that takes this token
    env:
      # A newer Rust brings new lints, which must not fail a change that has nothing to do with them.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: bash .github/actions/xtask/prepare.sh
      - uses: ./.github/actions/log-in
        with:
          registry: ${{ vars.REGISTRY }}
          private: ${{ vars.REGISTRY_PRIVATE }}
          user: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_READ_PASSWORD }}
      # Entries are named by the hash of their inputs, so an older cache is never wrong.
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/php-serena-xtask
          key: xtask-${{ hashFiles('locks/**', 'images/**', 'crates/**', 'Cargo.lock') }}
          restore-keys: xtask-
      - run: .ci/run
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence
          path: out/**/*.json
          overwrite: true
