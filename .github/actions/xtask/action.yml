name: Install xtask
description: Puts the `xtask` that .github/xtask-source names on the PATH.

inputs:
  builds:
    description: Whether the job resolves locks or builds images
    default: "false"

runs:
  using: composite
  steps:
    - if: inputs.builds == 'true'
      run: bash "$GITHUB_ACTION_PATH/prepare.sh"
      shell: bash
    - run: bash "$GITHUB_ACTION_PATH/install.sh"
      shell: bash
