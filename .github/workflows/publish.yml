name: Publish

on:
  workflow_dispatch:
    inputs:
      image:
        description: The image to release, with its parents
        type: choice
        options:
          - php-serena/8.5-trixie
          - php-serena/8.4-trixie
          - php-serena/8.5-trixie-phpactor
          - php-mago-serena/8.5-trixie
      bump:
        description: The part of the version that a new digest raises
        type: choice
        options: [patch, minor, major]

permissions: {}

concurrency:
  group: publish

jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    environment: publish
    permissions:
      contents: read
      packages: write # for a registry that takes this token
      id-token: write # for the keyless signature
    # No cache, and `--no-reuse`: what is published is built from the locks alone.
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Log in
        run: printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - name: Release
        shell: bash
        run: |
          mkdir -p out
          cargo xtask release "$IMAGE" --setup --registry "$REGISTRY" --bump "$BUMP" --advisories online --keyless \
            --no-reuse ${PRIVATE:+--private} | tee out/summary.txt
          cargo xtask sbom "$IMAGE" >out/sbom.json
        env:
          IMAGE: ${{ inputs.image }}
          BUMP: ${{ inputs.bump }}
          PRIVATE: ${{ vars.REGISTRY_PRIVATE }}
          REGISTRY: ${{ vars.REGISTRY }}
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: release
          path: |
            catalog/
            !catalog/local/
            out/**/*.json
            out/summary.txt

  propose:
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the branch
      pull-requests: write # for the pull request
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: release
          path: ${{ runner.temp }}/new
      - run: |
          cp -r "$RUNNER_TEMP/new/catalog" .
          .github/open-pull-request catalog "Record a release of $IMAGE" "$RUNNER_TEMP/new/out/summary.txt"
        env:
          IMAGE: ${{ inputs.image }}
          GH_TOKEN: ${{ github.token }}
