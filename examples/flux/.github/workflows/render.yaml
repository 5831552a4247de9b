# Keeps rendered/ equal to the sources and to Parameter Store.
name: render
on:
  push:
    branches: [main]
  schedule:
  - cron: "7,37 * * * *"
  workflow_dispatch:
concurrency: render
permissions:
  contents: write
  id-token: write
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
    - name: Render
      run: precast render apps --output rendered
    - name: Commit what changed
      run: |
        git add --all rendered
        git diff --cached --quiet && exit
        git -c user.name=precast -c user.email=precast@example.com commit --message "Render the manifests"
        git push
