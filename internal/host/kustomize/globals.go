package kustomize

import (
	"errors"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize keeps its schema in globals, and warns on os.Stderr and in the log. These let builds run at once.
var (
	// schemaLock is shared while the built-in schema is parsed, since it is then only read.
	schemaLock   sync.RWMutex
	schemaParsed atomic.Bool
	// outputLock is held while os.Stderr and the logger are turned away.
	outputLock sync.Mutex
	// cores lets the first builds end early, so that their calls to AWS overlap with the later builds.
	cores = make(chan struct{}, runtime.GOMAXPROCS(0))

	errOwnSchema = errors.New("the kustomization has a schema of its own")
	// safeLogLines are what kustomize logs in a build, up to where it would quote a value.
	safeLogLines = regexp.MustCompile(`well-defined vars that .*|bad replacement type=\S+|Forcing the git protocol .*`)
)

// ShareSchema parses kustomize's built-in schema, and keeps it as it is until release is called.
// Parsing takes longer than a small build, so until something has asked for it, builds take turns.
func ShareSchema() (release func()) {
	if !schemaParsed.Load() {
		schemaLock.Lock()
		openapi.Schema()
		schemaParsed.Store(true)
		schemaLock.Unlock()
	}
	schemaLock.RLock()
	return schemaLock.RUnlock
}

// globals is one build's hold on that state.
type globals struct {
	// ownSchema is set if the build may replace the schema, and needsOwnSchema once it would.
	ownSchema, needsOwnSchema bool
	// logs is set once the build may log, which it does at its end.
	logs   bool
	logged strings.Builder
	unmute func()
}

// hold calls build while no other goroutine can change the state.
func (g *globals) hold(build func()) {
	cores <- struct{}{}
	defer func() { <-cores }()
	if !g.ownSchema && schemaParsed.Load() {
		defer ShareSchema()()
	} else {
		schemaLock.Lock()
		defer schemaLock.Unlock()
	}
	if g.ownSchema {
		openapi.ResetOpenAPI()
		defer resetSchema()
	}
	defer g.restoreOutput()
	build()
}

func resetSchema() {
	openapi.ResetOpenAPI()
	if schemaParsed.Load() {
		openapi.Schema()
	}
}

// beforeLoading takes a kustomization that kustomize is about to load.
func (g *globals) beforeLoading(k types.Kustomization) error {
	if k.OpenAPI != nil && !g.ownSchema {
		g.needsOwnSchema = true
		return errOwnSchema
	}
	forcesGit := func(entry string) bool { return strings.HasPrefix(strings.ToLower(entry), "git::") }
	//nolint:staticcheck // users still write the deprecated fields
	g.logs = g.logs || k.Vars != nil || slices.ContainsFunc(slices.Concat(k.Resources, k.Bases, k.Components), forcesGit)
	if g.unmute == nil && (g.logs || len(*k.CheckDeprecatedFields()) > 0) {
		outputLock.Lock()
		stderr, logger := os.Stderr, log.Writer()
		os.Stderr = nil // a write to it fails, in silence
		log.SetOutput(&g.logged)
		g.unmute = func() {
			os.Stderr = stderr
			log.SetOutput(logger)
			outputLock.Unlock()
		}
	}
	return nil
}

func (g *globals) restoreOutput() {
	if g.unmute != nil {
		g.unmute()
		g.unmute = nil
	}
}
