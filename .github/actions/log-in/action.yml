name: Log in
description: Chooses the registry, and logs in if the job pushes or the images are private.

inputs:
  registry:
    description: "`HOST/NAMESPACE`, or nothing for this repository's namespace on GitHub's registry"
  private:
    description: Any text if reading the images takes a login
  user:
    description: Nothing for whoever started the run
  password:
    description: Nothing for the workflow's token
  pushes:
    description: Whether the job writes to the registry
    default: "false"

outputs:
  registry:
    description: "`HOST/NAMESPACE`"
    value: ${{ steps.log-in.outputs.registry }}
  private:
    description: Not empty if reading the images takes a login
    value: ${{ steps.log-in.outputs.private }}

runs:
  using: composite
  steps:
    - id: log-in
      run: bash "$GITHUB_ACTION_PATH/log-in.sh"
      shell: bash
      env:
        REGISTRY: ${{ inputs.registry }}
        PRIVATE: ${{ inputs.private }}
        LOGIN: ${{ inputs.user || github.actor }}
        PASSWORD: ${{ inputs.password || github.token }}
        PUSHES: ${{ inputs.pushes }}
