name: Refresh the locks

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: refresh

defaults:
  run:
    shell: bash

# New packages run in the first two jobs, so those can write nothing.
jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.update.outputs.matrix }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/xtask
        with:
          builds: true
      - id: update
        run: |
          mkdir "$RUNNER_TEMP/proposal"
          xtask lock update | tee "$RUNNER_TEMP/proposal/changes.txt"
          cp -r locks "$RUNNER_TEMP/proposal"
          matrix='[]'
          [ -z "$(git status --porcelain -- locks)" ] || matrix=$(xtask status --matrix)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: proposal-locks
          path: ${{ runner.temp }}/proposal
          overwrite: true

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
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: proposal-locks
          path: ${{ runner.temp }}/new
      - name: Verify, and compare with the release
        run: |
          cp -r "$RUNNER_TEMP/new/locks" .
          released=$(xtask catalog lookup "$IMAGE" --platform "$PLATFORM") || true
          xtask build "$IMAGE" --platform "$PLATFORM"
          {
            printf '\n%s for %s\n' "$IMAGE" "$PLATFORM"
            xtask verify "$IMAGE" --platform "$PLATFORM"
            if [ -n "$released" ]; then
              xtask diff "$released" "$IMAGE@candidate" --platform "$PLATFORM" ${ADVISORIES:+--advisories "$ADVISORIES"}
            fi
          } | tee "$REPORT"
        env:
          IMAGE: ${{ matrix.image }}
          PLATFORM: ${{ matrix.platform }}
          # The scanner is locked for amd64 alone.
          ADVISORIES: ${{ runner.arch == 'X64' && (vars.ADVISORIES || 'online') || '' }}
          REPORT: ${{ runner.temp }}/image-${{ strategy.job-index }}.txt
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: proposal-${{ strategy.job-index }}
          path: ${{ runner.temp }}/image-*.txt
          overwrite: true

  propose:
    needs: [plan, verify]
    if: ${{ !cancelled() && !failure() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # for the branch
      pull-requests: write # for the pull request
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/propose
        with:
          folder: locks
          title: Refresh the locks
