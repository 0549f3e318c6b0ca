name: Publish

on:
  workflow_dispatch:
    inputs:
      image:
        description: One image, as FAMILY/LINE, with its parents. Leave it empty for all that are due
        type: string
      bump:
        description: The part of the version that a new digest raises
        type: choice
        options: [patch, minor, major]
        default: patch

permissions: {}

concurrency:
  group: publish

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.ref_name == github.event.repository.default_branch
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
      - uses: ./.github/actions/xtask
      - id: due
        run: |
          matrix=$(xtask status --matrix -- ${IMAGE:+"$IMAGE"})
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          [ "$matrix" != '[]' ] || echo 'Nothing is due: the catalog has these sources.' >>"$GITHUB_STEP_SUMMARY"
        env:
          IMAGE: ${{ inputs.image }}

  # Packages' code runs here, so this job cannot sign. It has no cache: what is published comes from the locks alone.
  build:
    needs: plan
    if: needs.plan.outputs.matrix != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.platform == 'linux/arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 120
    environment: publish
    permissions:
      contents: read
      packages: write # for a registry that takes this token
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/xtask
        with:
          builds: true
      - id: registry
        uses: ./.github/actions/log-in
        with:
          registry: ${{ vars.REGISTRY }}
          private: ${{ vars.REGISTRY_PRIVATE }}
          user: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
          pushes: true
      - name: Build, verify and push by digest
        run: >-
          xtask release "$IMAGE" --platform "$PLATFORM" --registry "$REGISTRY" ${PRIVATE:+--private}
          --draft "$RUNNER_TEMP/drafts" --no-reuse
        env:
          IMAGE: ${{ matrix.image }}
          PLATFORM: ${{ matrix.platform }}
          REGISTRY: ${{ steps.registry.outputs.registry }}
          PRIVATE: ${{ steps.registry.outputs.private }}
      # A parent's draft holds even if its child has failed.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: drafts-${{ strategy.job-index }}
          path: ${{ runner.temp }}/drafts
          overwrite: true
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence-${{ strategy.job-index }}
          path: out/**/*.json
          overwrite: true

  # This job starts no image, and is the only one that signs, tags and writes to the catalog.
  join:
    needs: build
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: publish
    permissions:
      contents: read
      packages: write # for a registry that takes this token
      id-token: write # for the keyless signature
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: ./.github/actions/xtask
      - id: registry
        uses: ./.github/actions/log-in
        with:
          registry: ${{ vars.REGISTRY }}
          private: ${{ vars.REGISTRY_PRIVATE }}
          user: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
          pushes: true
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: drafts-*
          path: ${{ runner.temp }}/drafts
      - name: Scan, sign, tag and record
        run: |
          mkdir -p "$RUNNER_TEMP/drafts" "$RUNNER_TEMP/proposal"
          signer=(--keyless)
          [ -z "$SIGN_KEY" ] || signer=(--sign-key env://SIGN_KEY)
          xtask join "$RUNNER_TEMP/drafts" --registry "$REGISTRY" ${PRIVATE:+--private} --advisories "$ADVISORIES" \
            --bump "$BUMP" "${signer[@]}" | tee "$RUNNER_TEMP/proposal/releases.txt"
        env:
          REGISTRY: ${{ steps.registry.outputs.registry }}
          PRIVATE: ${{ steps.registry.outputs.private }}
          ADVISORIES: ${{ vars.ADVISORIES || 'online' }}
          BUMP: ${{ inputs.bump }}
          SIGN_KEY: ${{ secrets.SIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}
      # What was tagged must reach the catalog, even if another image has failed.
      - if: ${{ !cancelled() }}
        run: if [ -d catalog ]; then cp -r catalog "$RUNNER_TEMP/proposal/catalog"; fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: proposal-catalog
          path: ${{ runner.temp }}/proposal
          overwrite: true

  propose:
    needs: join
    if: ${{ !cancelled() && needs.join.result != 'skipped' }}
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
          folder: catalog
          title: Record new releases
