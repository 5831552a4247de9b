version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    # The layers are described in docs/architecture.md.
    depguard:
      rules:
        basics:
          files:
            - "**/api/**"
            - "**/internal/{host,onionkey,parallel,repo,secret,version,yamltree}/*.go"
            - "**/internal/{secret/ref,secret/splice,store}/**"
            - "!$test"
          deny:
            - {pkg: github.com/precast-krm/precast/internal/config, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/krm, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/secret/seal, desc: a higher layer}
        core-and-functions:
          files:
            - "**/{api,functions}/**"
            - "**/internal/{config,krm,onionkey,parallel,repo,secret,store,version,yamltree}/**"
            - "**/internal/host/*.go"
            - "!**/functions/onion/keygen/**"
            - "!$test"
          deny:
            - {pkg: github.com/precast-krm/precast/internal/host/, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/outdir, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/render, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/review, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/source, desc: a higher layer}
        below-render:
          files:
            - "**/internal/**"
            - "!**/{cmd,functions}/**"
            - "!**/internal/{cli,render,testing}/**"
            - "!$test"
          deny:
            - {pkg: github.com/precast-krm/precast/functions, desc: only render knows them}
            - {pkg: github.com/precast-krm/precast/internal/cli, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/render, desc: a higher layer}
        not-in-precast:
          files: ["**/{api,functions,internal,kptfn,cmd/precast}/**", "!**/cmd/precast-*/**", "!**/testing/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: a render never talks to a cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a render never talks to a cluster}
            - {pkg: github.com/precast-krm/precast/internal/testing, desc: it is for tests}
            - {pkg: github.com/envoyproxy, desc: its types would slow every start}
    forbidigo:
      forbid:
        - {pattern: '^os\.(Getenv|LookupEnv|Environ)$', msg: only render and the hosts read the environment}
        - {pattern: '^os\.(DirFS|Lstat|Open|ReadDir|ReadFile|Stat)$', msg: 'use repo, or `diff --base` misses the file'}
    lll: {line-length: 120, tab-width: 1}
    funlen: {lines: 70, statements: 45}
    gocognit: {min-complexity: 22}
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases may be long.
      - {path: _test\.go, linters: [funlen]}
      - {path: '_test\.go|^e2e/|^tools/|^internal/testing/', linters: [forbidigo]}
      - {path: '^internal/(host|render|store)/', linters: [forbidigo], text: environment}
      # These are no part of a render's input.
      - {path: '^cmd/precast(-|/internal/scaffold)|keygen/|^internal/(outdir|repo)/', linters: [forbidigo], text: use repo}
      # These cannot be wrapped.
      - {source: '^\s*// \+kubebuilder', linters: [lll]}
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/precast-krm/precast]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
