package kustomize

import (
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/precast-krm/precast/internal/parallel"
)

// kustomize expects to be alone in its process. These let builds run at once.
var (
	// schemaLock is shared while the built-in schema is parsed, since it is then only read.
	schemaLock   sync.RWMutex
	schemaParsed atomic.Bool
	// cores lets the first builds end early, so that their calls to AWS overlap with the later builds.
	cores = make(chan struct{}, parallel.Cores())

	// setUp silences the log, which may quote values, and has kustomize leave the history on its results.
	setUp = sync.OnceFunc(func() {
		log.SetOutput(io.Discard)
		resource.BuildAnnotations = slices.DeleteFunc(resource.BuildAnnotations, func(key string) bool {
			return slices.Contains(historyAnnotations, key)
		})
	})
	deprecationWarning = regexp.MustCompile(`# Warning: '\w+' is deprecated.*\n`)
)

// FilterStderr replaces [os.Stderr], so a program calls it before all else. kustomize prints there what
// [Build] gives as notes. The rest passes, such as the prompt of a program that AWS's SDK runs.
func FilterStderr() {
	reader, writer, err := os.Pipe()
	if err != nil {
		return
	}
	go func(stderr *os.File) {
		buffer := make([]byte, 1<<20) // all that a pipe holds, so no warning is cut in two
		for n, err := reader.Read(buffer); err == nil; n, err = reader.Read(buffer) {
			_, _ = stderr.Write(deprecationWarning.ReplaceAll(buffer[:n], nil)) // there is nowhere left to say so
		}
	}(os.Stderr)
	os.Stderr = writer
}

// ParseSchema parses the built-in schema. That takes longer than a small build, so until then builds take turns.
func ParseSchema() {
	if !schemaParsed.Load() {
		schemaLock.Lock()
		defer schemaLock.Unlock()
		openapi.Schema()
		schemaParsed.Store(true)
	}
}

// ShareSchema keeps the built-in schema as it is until release is called. No build may start in between.
func ShareSchema() (release func()) {
	ParseSchema()
	schemaLock.RLock()
	return schemaLock.RUnlock
}

// share is how much of that state a build has to itself.
type share int

const (
	besideOthers share = iota
	// alone is for a build that logs, or that pulls a chart into a folder that others read.
	alone
	withOwnSchema
)

// hold calls build while no other goroutine can change the schema.
func (f *buildFS) hold(build func()) {
	setUp()
	cores <- struct{}{}
	defer func() { <-cores }()
	if f.has == besideOthers && schemaParsed.Load() {
		defer ShareSchema()()
	} else {
		f.has = max(f.has, alone)
		schemaLock.Lock()
		defer schemaLock.Unlock()
		log.SetOutput(&f.logged)
		defer log.SetOutput(io.Discard)
	}
	if f.has == withOwnSchema {
		openapi.ResetOpenAPI()
		defer resetSchema()
	}
	build()
}

func resetSchema() {
	openapi.ResetOpenAPI()
	if schemaParsed.Load() {
		openapi.Schema()
	}
}
