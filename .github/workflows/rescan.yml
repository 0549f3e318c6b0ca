name: Rescan

on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: rescan

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: read
    permissions:
      contents: read
      packages: read # for a private registry that takes this token
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Log in
        if: vars.REGISTRY_PRIVATE
        run: printenv PASSWORD | docker login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_READ_PASSWORD || github.token }}
      - run: cargo xtask catalog audit --rescan --advisories online
