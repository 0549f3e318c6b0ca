name: Check

on:
  pull_request:
  push:
    branches: [main, master]

permissions: {}

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.due.outputs.matrix }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/xtask
      - run: xtask lock check
      - run: xtask catalog check ${GITHUB_BASE_REF:+--against "origin/$GITHUB_BASE_REF"}
      - id: due
        run: |
          matrix=$(xtask status --matrix)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  verify:
    needs: plan
    if: needs.plan.outputs.matrix != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.platform == 'linux/arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 120
    environment: read
    permissions:
      contents: read
      packages: read # for a private registry that takes this token
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/xtask
        with:
          builds: true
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
          key: ${{ matrix.image }}:${{ matrix.platform }}:${{ hashFiles('locks/**', 'images/**') }}
          restore-keys: "${{ matrix.image }}:${{ matrix.platform }}:"
      # `--setup` follows Debian where a locked file is gone, which is no fault of the change.
      - run: |
          xtask fetch "$IMAGE" --platform "$PLATFORM" --setup
          xtask build "$IMAGE" --platform "$PLATFORM"
          xtask verify "$IMAGE" --platform "$PLATFORM"
        env:
          IMAGE: ${{ matrix.image }}
          PLATFORM: ${{ matrix.platform }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence-${{ strategy.job-index }}
          path: out/**/*.json
          overwrite: true
