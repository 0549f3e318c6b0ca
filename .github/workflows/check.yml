name: Check

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # A newer Rust brings new lints, which must not fail a change that has nothing to do with them.
      RUSTUP_TOOLCHAIN: 1.95.0
      # For `.ci/run` and the step after it, which would otherwise compile xtask again.
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # Entries are named by the hash of their inputs, so an older cache is never wrong.
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/php-serena-xtask
          key: xtask-${{ hashFiles('locks/**', 'images/**', 'crates/**', 'Cargo.lock') }}
          restore-keys: xtask-
      - run: sudo apt-get update -q && sudo apt-get install -q --yes debian-archive-keyring
      - run: .ci/run
      - if: github.event_name == 'pull_request'
        run: cargo xtask catalog check --against "origin/$GITHUB_BASE_REF"
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence
          path: out/**/*.json

  # `.ci/run` checks their locks alone: each takes minutes to build and verify, and PHPactor is a download from its makers.
  variants:
    strategy:
      fail-fast: false
      matrix:
        image: [php-serena/8.4-trixie, php-serena/8.5-trixie-phpactor, php-mago-serena/8.5-trixie]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/php-serena-xtask
          key: ${{ matrix.image }}-${{ hashFiles('locks/**', 'images/**', 'crates/**', 'Cargo.lock') }}
          restore-keys: ${{ matrix.image }}-
      - run: sudo apt-get update -q && sudo apt-get install -q --yes debian-archive-keyring
      - run: cargo xtask build "$IMAGE" --setup && cargo xtask verify "$IMAGE"
        env:
          IMAGE: ${{ matrix.image }}
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence-${{ strategy.job-index }}
          path: out/**/*.json
