name: Refresh the locks

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: refresh

jobs:
  # New packages run here, so this job can write nothing.
  resolve:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - run: sudo apt-get update -q && sudo apt-get install -q --yes debian-archive-keyring
      - name: Update, verify and compare
        shell: bash
        run: |
          mkdir -p out
          released=$(cargo xtask catalog lookup "$IMAGE") || true
          cargo xtask lock update | tee out/summary.txt
          cargo xtask build "$IMAGE" --setup
          cargo xtask verify "$IMAGE" >>out/summary.txt
          if [ -n "$released" ]; then
            cargo xtask diff "$released" "$IMAGE@candidate" --advisories online >>out/summary.txt
          fi
        env:
          IMAGE: php-serena/8.5-trixie
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: locks
          path: |
            locks/
            out/summary.txt

  propose:
    needs: resolve
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the branch
      pull-requests: write # for the pull request
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      # Beside the checkout, so that it cannot replace the script that runs next.
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: locks
          path: ${{ runner.temp }}/new
      - run: |
          cp -r "$RUNNER_TEMP/new/locks" .
          .github/open-pull-request locks "Refresh the locks" "$RUNNER_TEMP/new/out/summary.txt"
        env:
          GH_TOKEN: ${{ github.token }}
