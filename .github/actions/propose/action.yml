name: Propose
description: >-
  Opens a pull request from the artifacts `proposal-*`, which hold one folder of the repository, and reports that end
  in `.txt`.

inputs:
  folder:
    description: The only folder that may change
    required: true
  title:
    description: The subject of the commit and of the pull request
    required: true

runs:
  using: composite
  steps:
    # Beside the checkout, so that it cannot replace the script that runs next.
    - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: proposal-*
        merge-multiple: true
        path: ${{ runner.temp }}/proposal
    - run: bash "$GITHUB_ACTION_PATH/propose.sh"
      shell: bash
      env:
        FOLDER: ${{ inputs.folder }}
        TITLE: ${{ inputs.title }}
        GH_TOKEN: ${{ github.token }}
