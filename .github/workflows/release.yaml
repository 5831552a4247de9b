name: release
on:
  push:
    tags: [v*]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        cache: false # A release builds from nothing that an earlier run could have changed.
    - uses: docker/setup-qemu-action@v3 # Onionbalance's image runs apt-get.
    - uses: docker/login-action@v3
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - name: Name the registry
      run: echo "REGISTRY=${REGISTRY:-ghcr.io/${GITHUB_REPOSITORY_OWNER,,}}" >>"$GITHUB_ENV"
    - name: Test
      run: make test
    - name: Build the archives and push the images
      run: make dist push
    - name: Publish the release
      env:
        GH_TOKEN: ${{ github.token }}
      run: >-
        gh release create "$VERSION" --verify-tag --notes "See CHANGELOG.md for the steps to take before you upgrade."
        dist/*.tar.gz dist/install.yaml dist/checksums.txt
