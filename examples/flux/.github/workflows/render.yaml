# Keeps rendered/ and the lock files up to date through pull requests, so main can be protected.
name: render
on:
  pull_request:
  push:
    branches: [main]
  schedule:
  - cron: "7,37 * * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  # A pull request gets no AWS access, and its review needs none.
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: review-${{ github.ref }}
    permissions:
      contents: read
      pull-requests: write
    steps:
    - uses: actions/checkout@v5
    - uses: precast-krm/precast@main # your copy, at a commit
      with: # an archive from `make dist`; without one, the action builds precast
        archive-url: ${{ vars.PRECAST_ARCHIVE_URL }}
        archive-sha256: ${{ vars.PRECAST_ARCHIVE_SHA256 }}

  propose:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: ${{ github.event_name == 'push' && 'precast-render' || 'precast-lock' }}
    permissions:
      id-token: write
    env:
      BRANCH: ${{ github.event_name == 'push' && 'precast-render' || 'precast-lock' }}
      GIT_AUTHOR_NAME: precast
      GIT_AUTHOR_EMAIL: precast@example.com
      GIT_COMMITTER_NAME: precast
      GIT_COMMITTER_EMAIL: precast@example.com
    steps:
    # What the workflow's own token pushes starts no checks, so a protected branch could never take it.
    - uses: actions/create-github-app-token@v2
      id: app
      with:
        app-id: ${{ vars.PRECAST_APP_ID }}
        private-key: ${{ secrets.PRECAST_APP_KEY }}
    - uses: actions/checkout@v5
      with:
        ref: main # its head, even if this run had to wait
        token: ${{ steps.app.outputs.token }}
    - uses: precast-krm/precast@main
      with:
        archive-url: ${{ vars.PRECAST_ARCHIVE_URL }}
        archive-sha256: ${{ vars.PRECAST_ARCHIVE_SHA256 }}
    - uses: aws-actions/configure-aws-credentials@v4
      with:
        role-to-assume: ${{ vars.PRECAST_ROLE_ARN }}
        aws-region: eu-west-1
    - name: Render what was merged
      if: github.event_name == 'push'
      run: |
        precast render --all
        echo "Merging this deploys $(git rev-parse HEAD)." >"$RUNNER_TEMP/body.md"
        echo "TITLE=Render the manifests" >>"$GITHUB_ENV"
    - name: Update the locks, and render with them
      if: github.event_name != 'push'
      run: |
        precast lock --all --update --prune
        [ -n "$(git status --porcelain)" ] || exit 0
        precast diff --all --base HEAD --format markdown >"$RUNNER_TEMP/body.md"
        precast render --all
        echo "TITLE=Update the locked parameters" >>"$GITHUB_ENV"
    - name: Open, update or withdraw the pull request
      env:
        GH_TOKEN: ${{ steps.app.outputs.token }}
      run: |
        git add --all
        if git diff --cached --quiet; then
          # An earlier proposal would now deploy what main no longer asks for.
          [ -z "$(git ls-remote origin "refs/heads/$BRANCH")" ] || git push --delete origin "$BRANCH"
          exit
        fi
        # With main's date, the same change is the same commit, and pushing it again disturbs no review.
        date=$(git log -1 --format=%cI)
        GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git commit --message "$TITLE"
        git push --force origin "HEAD:refs/heads/$BRANCH"
        if [ "$(gh pr list --head "$BRANCH" --json number --jq length)" = 0 ]; then
          gh pr create --head "$BRANCH" --title "$TITLE" --body-file "$RUNNER_TEMP/body.md"
        else
          gh pr edit "$BRANCH" --body-file "$RUNNER_TEMP/body.md"
        fi
