name: Rescan

on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions: {}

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
      - uses: ./.github/actions/xtask
      - uses: ./.github/actions/log-in
        with:
          registry: ${{ vars.REGISTRY }}
          private: ${{ vars.REGISTRY_PRIVATE }}
          user: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_READ_PASSWORD }}
      - run: xtask catalog audit --rescan --advisories "$ADVISORIES"
        env:
          ADVISORIES: ${{ vars.ADVISORIES || 'online' }}
