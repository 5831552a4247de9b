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
            - "**/internal/{host,inventory,onionkey,parallel,repo,secret,suggest,version,yamltree}/*.go"
            - "**/internal/secret/{ref,splice,store}/**"
            - "!$test"
          deny:
            - {pkg: github.com/precast-krm/precast/internal/config, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/krm, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/kubecheck, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/secret/entries, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/secret/seal, desc: a higher layer}
        core-and-functions:
          files:
            - "**/{api,functions}/**"
            - "**/internal/{config,inventory,krm,kubecheck,onionkey,parallel,repo,secret,suggest,version,yamltree}/**"
            - "**/internal/host/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/precast-krm/precast/internal/diff, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/host/, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/merge, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/outdir, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/patch, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/report, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/resourcelist, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/revision, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/source, desc: a higher layer}
        below-the-pipeline:
          files:
            - "**/{api,functions,internal}/**"
            - "!**/internal/{cli,cluster,keygen,pipeline,scaffold,testing}/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/precast-krm/precast/functions/onion/internal]
          deny:
            - {pkg: github.com/precast-krm/precast/functions, desc: only the pipeline knows them}
            - {pkg: github.com/precast-krm/precast/internal/cli, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/cluster, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/keygen, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/pipeline, desc: a higher layer}
            - {pkg: github.com/precast-krm/precast/internal/scaffold, desc: a higher layer}
        cluster-clients:
          files: ["**/{api,functions,internal,kptfn,cmd/precast}/**", "!**/internal/{cluster,testing}/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: a render never talks to a cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a render never talks to a cluster}
            - {pkg: github.com/precast-krm/precast/internal/testing, desc: it is for tests}
    forbidigo:
      forbid:
        - {pattern: '^os\.(Getenv|LookupEnv|Environ)$', msg: only the pipeline and the hosts read the environment}
    lll: {line-length: 120, tab-width: 1}
    funlen: {lines: 70, statements: 45}
    gocognit: {min-complexity: 22}
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases may be long.
      - {path: _test\.go, linters: [funlen]}
      - {path: '_test\.go|^e2e/|^internal/(host|pipeline|secret/store|testing)/', linters: [forbidigo]}
      # These cannot be wrapped.
      - {source: '^\s*(//go:generate|// \+kubebuilder)', linters: [lll]}
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/precast-krm/precast]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
