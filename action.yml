name: precast
description: Installs precast. On a pull request, also says what merging it will do to every environment.
inputs:
  archive-url:
    description: An archive from `make dist`. Without one, precast is built from this action's own version.
    default: ""
  archive-sha256:
    description: That archive's line in checksums.txt, without the file's name.
    default: ""
  base:
    description: The branch to compare with. If it is empty, the action only installs.
    default: ${{ github.base_ref }}
  working-directory:
    description: A folder at or below the precast.yaml that lists the environments. Each gets a comment of its own.
    default: .
  token:
    description: "The workflow's token or an app's. It needs `pull-requests: write`."
    default: ${{ github.token }}
runs:
  using: composite
  steps:
  - if: inputs.archive-url == ''
    uses: actions/setup-go@v6
    with:
      go-version-file: ${{ github.action_path }}/go.mod
      cache: false # It can key a cache only by files in the workspace.
  - name: Install precast
    shell: bash
    env:
      ARCHIVE_URL: ${{ inputs.archive-url }}
      ARCHIVE_SHA256: ${{ inputs.archive-sha256 }}
      VERSION: ${{ github.action_ref }}
    run: '"$GITHUB_ACTION_PATH/action/install"'
  - name: Review the change
    if: inputs.base != ''
    shell: bash
    working-directory: ${{ inputs.working-directory }}
    env:
      BASE: ${{ inputs.base }}
      TOKEN: ${{ inputs.token }}
    run: '"$GITHUB_ACTION_PATH/action/review"'
