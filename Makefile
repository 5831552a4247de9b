# One setting for every target, so that they share one build cache.
export CGO_ENABLED := 0

TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
VALS_VERSION := v0.46.1
VALS := $(TOOLS)/vals-$(VALS_VERSION)/vals

.PHONY: build
build: ## Build the programs into bin/.
	go build -o bin/ ./cmd/...

.PHONY: test
test: ## Run the tests that need only Go.
	go test ./...

# The packages that start a goroutine, themselves or through internal/parallel.
CONCURRENT = $(sort $(dir $(shell grep -rlE --include '*.go' --exclude '*_test.go' \
	'^[[:space:]]+go [a-z]|\.Go[^[:alnum:]]|/internal/parallel"' ./cmd ./functions ./internal ./kptfn)))

.PHONY: race
race: ## Run the concurrent packages' tests under the race detector; needs a C compiler.
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race $(CONCURRENT)

.PHONY: lint
lint: $(GOLANGCI_LINT) ## Lint all Go code.
	$(GOLANGCI_LINT) run
	cd e2e && $(GOLANGCI_LINT) run
	cd tools && $(GOLANGCI_LINT) run
	e2e/unoptimised argocd $(GOLANGCI_LINT) run

.PHONY: e2e
e2e: ## Test against real programs; needs Linux and root. RUN=regexp picks tests.
	e2e/run $(if $(RUN),-run '$(RUN)')

ENVOY ?= envoy

.PHONY: check-envoy
check-envoy: ## Have Envoy validate the golden gateways. ENVOY=/path/to/envoy picks one.
	go test -count=1 -v ./functions/egress -run TestGoldenConfigs -envoy '$(if $(findstring /,$(ENVOY)),$(abspath $(ENVOY)),$(ENVOY))'

.PHONY: generate
generate: ## Regenerate what is derived from api/.
	go -C tools tool controller-gen object paths=../api paths=../api/egress/... paths=../api/onion/v1alpha2
	go -C tools tool controller-gen crd:generateEmbeddedObjectMeta=true \
		paths=../api/egress/... paths=../api/onion/... output:crd:dir=../deploy/crds
	go -C tools run ./schemagen ../schemas ../api/egress/v1 ../api/onion/v1alpha2 ../api/settings/v1alpha1

generated_checksums = find api deploy schemas -type f -exec cksum {} + | sort -k 3

.PHONY: check-generated
check-generated: ## Regenerate, and fail if that changed a file.
	@before=$$(mktemp) && trap 'rm -f "$$before"' EXIT && $(generated_checksums) >"$$before" && \
	$(MAKE) --no-print-directory generate && \
	{ $(generated_checksums) | diff "$$before" - || { echo 'These files were stale. Commit them as they are now.' >&2; exit 1; }; }

FUZZTIME ?= 10m

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME.
	@grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' functions internal | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done

.PHONY: bench
bench: build $(VALS) ## Measure precast against kyaml, kustomize, vals and kubeseal; needs Linux.
	PATH='$(CURDIR)/bin:$(TOOLS)/bin:$(dir $(VALS))':"$$PATH" go test ./internal/testing/bench -timeout 1h -run '^$$' -bench '$(or $(RUN),.)' -benchtime $(or $(ROUNDS),3)x

.PHONY: bench-status
bench-status: ## Measure the status writer against a real API server; needs what e2e needs.
	e2e/run -run '^$$' -bench BenchmarkStatusWriter -benchtime 1x

.PHONY: bench-migrate
bench-migrate: ## Measure a migration's plan of 1,000 parents; needs what e2e needs.
	e2e/run -run '^$$' -bench BenchmarkMigratePlan -benchtime 1x

# What a release is made of. docs/install.md describes these.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PROGRAMS ?= precast precast-migrate precast-status
BUILD_FLAGS ?= -trimpath
BIN ?= bin
DIST ?= dist
REGISTRY ?= localhost
DOCKER ?= docker
IMAGE_PLATFORMS = $(filter linux/%,$(PLATFORMS))
LDFLAGS = -s -w -X github.com/precast-krm/precast/internal/version.release=$(VERSION)
IMAGE_ENV = DIST='$(DIST)' VERSION='$(VERSION)' PLATFORMS='$(IMAGE_PLATFORMS)' REGISTRY='$(REGISTRY)' DOCKER='$(DOCKER)'
# With an attestation, Docker pushes an image as a list, which no other list can hold.
export BUILDX_NO_DEFAULT_ATTESTATIONS := 1

.PHONY: install
install: ## Build this machine's programs, with their version, into BIN.
	go build $(BUILD_FLAGS) -ldflags '$(LDFLAGS)' -o '$(BIN)/' $(PROGRAMS:%=./cmd/%)

.PHONY: dist
dist: $(PLATFORMS:%=$(DIST)/build/%) $(DIST)/install.yaml ## Write the archives, install.yaml and checksums into dist/.
	DIST='$(DIST)' VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' PROGRAMS='$(PROGRAMS)' release/archives

.PHONY: images
images: $(IMAGE_PLATFORMS:%=$(DIST)/build/%) ## Build the five images; pulls and pushes nothing.
	$(IMAGE_ENV) release/images

.PHONY: push
push: images ## Push those images, and Onionbalance's, to REGISTRY.
	$(IMAGE_ENV) release/push

.PHONY: $(PLATFORMS:%=$(DIST)/build/%)
$(PLATFORMS:%=$(DIST)/build/%): $(DIST)/build/%:
	GOOS=$(*D) GOARCH=$(*F) $(MAKE) --no-print-directory install BIN=$@ VERSION='$(VERSION)'

.PHONY: $(DIST)/install.yaml
$(DIST)/install.yaml:
	rm -rf $(DIST)/build/deploy && mkdir -p $(DIST)/build && cp -R deploy $(DIST)/build/
	echo 'images: [{name: precast-status, newName: "$(REGISTRY)/precast-status", newTag: "$(VERSION)"}]' \
		>>$(DIST)/build/deploy/kustomization.yaml
	go run $(BUILD_FLAGS) ./cmd/precast render $(DIST)/build/deploy >$@

.PHONY: help
help: ## List these targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(VALS):
	GOBIN=$(@D) go install github.com/helmfile/vals/cmd/vals@$(VALS_VERSION)
