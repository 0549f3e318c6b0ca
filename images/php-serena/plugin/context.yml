description: One PHP project, offline, in a sandbox
single_project: true
# The plugin writes the instructions itself.
prompt: ""
