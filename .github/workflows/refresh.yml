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
    environment: read
    permissions:
      contents: read
      packages: read # for a private registry that takes this token
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - run: sudo apt-get update -q && sudo apt-get install -q --yes debian-archive-keyring
      - name: Log in
        if: vars.REGISTRY_PRIVATE
        run: printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_READ_PASSWORD || github.token }}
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
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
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
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: locks
          path: ${{ runner.temp }}/new
      - run: |
          cp -r "$RUNNER_TEMP/new/locks" .
          .github/open-pull-request locks "Refresh the locks" "$RUNNER_TEMP/new/out/summary.txt"
        env:
          GH_TOKEN: ${{ github.token }}
