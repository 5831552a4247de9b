precast:
  image: buildpack-deps:scm # any with git and curl
  rules: [{if: $CI_MERGE_REQUEST_IID}]
  variables: {GIT_DEPTH: "0"}
  script:
  - curl --fail --location "$PRECAST_ARCHIVE_URL" | tar -xz precast
  - ./precast diff --all --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format markdown >review.md
  artifacts: {when: always, expose_as: precast review, paths: [review.md]}
