# After each push, brings rendered/ up to date. On a schedule, proposes the parameters that have changed.
name: render
on:
  push:
    branches: [main]
  schedule:
  - cron: "7,37 * * * *"
  workflow_dispatch:
concurrency: ${{ github.event_name == 'push' && 'render' || 'lock' }}
permissions:
  contents: write
  id-token: write
  pull-requests: write
env:
  GIT_AUTHOR_NAME: precast
  GIT_AUTHOR_EMAIL: precast@example.com
  GIT_COMMITTER_NAME: precast
  GIT_COMMITTER_EMAIL: precast@example.com
jobs:
  render:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
    - uses: actions/checkout@v4
      with:
        ref: main # its head, even if this run had to wait
    - name: Install precast
      env: # an archive from `make dist`, wherever you keep it
        ARCHIVE_URL: ${{ vars.PRECAST_ARCHIVE_URL }}
        ARCHIVE_SHA256: ${{ vars.PRECAST_ARCHIVE_SHA256 }}
      run: |
        cd "$RUNNER_TEMP"
        curl --fail --silent --show-error --location --output precast.tar.gz "$ARCHIVE_URL"
        echo "$ARCHIVE_SHA256  precast.tar.gz" | sha256sum --check
        tar -xzf precast.tar.gz precast
        echo "$RUNNER_TEMP" >>"$GITHUB_PATH"
    - uses: aws-actions/configure-aws-credentials@v4
      with:
        role-to-assume: ${{ vars.PRECAST_ROLE_ARN }}
        aws-region: eu-west-1
    - name: Render, and commit what changed
      if: github.event_name == 'push'
      run: |
        precast render apps --output rendered
        git add --all rendered
        git diff --cached --quiet && exit
        git commit --message "Render the manifests"
        git push
    - name: Update the lock, and open a pull request
      if: github.event_name != 'push'
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        precast lock --update --prune apps
        git add precast.lock
        git diff --cached --quiet && exit
        precast diff --base HEAD --format markdown apps >"$RUNNER_TEMP/body.md"
        # With main's date, the same change is the same commit, and pushing it again disturbs no review.
        date=$(git log -1 --format=%cI)
        GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git commit --message "Update the locked parameters"
        git push --force origin HEAD:refs/heads/precast-lock
        if [ "$(gh pr list --head precast-lock --json number --jq length)" = 0 ]; then
          gh pr create --head precast-lock --title "Update the locked parameters" --body-file "$RUNNER_TEMP/body.md"
        else
          gh pr edit precast-lock --body-file "$RUNNER_TEMP/body.md"
        fi
