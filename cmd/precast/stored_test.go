package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// TestStoredDataOpens holds precast to what users have stored. A released precast wrote the files that the scripts
// know as $STORED, from the inputs beside them. Never update them: a failure means that a user's data no longer opens.
func TestStoredDataOpens(t *testing.T) {
	t.Parallel()
	stored, err := filepath.Abs("testdata/stored/files")
	require.NoError(t, err)
	inputs, err := txtar.ParseFile(filepath.Join(stored, "inputs.txtar"))
	require.NoError(t, err)
	certificate, err := os.ReadFile(filepath.Join(stored, "cert.pem"))
	require.NoError(t, err)
	for _, file := range inputs.Files {
		if path.Base(file.Name) == "precast.yaml" {
			beside := path.Join(path.Dir(file.Name), "cert.pem")
			inputs.Files = append(inputs.Files, txtar.File{Name: beside, Data: certificate})
		}
	}

	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/stored",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "keeps": keeps, "unpack": unpackArchive, "replace": replaceText,
			"say-public": sayPublic,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("STORED", stored)
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
			env.Setenv("AWS_ACCESS_KEY_ID", "test")
			env.Setenv("AWS_SECRET_ACCESS_KEY", "test")
			return txtar.Write(inputs, env.WorkDir)
		},
	})
}

// unpackArchive is `unpack ARCHIVE DIR`.
func unpackArchive(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(txtar.Write(txtar.Parse([]byte(ts.ReadFile(args[0]))), ts.MkAbs(args[1])))
}

// replaceText is `replace FILE OLD NEW`. OLD must be there.
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
}

// sayPublic is `say-public FILE`. It takes the step that an upgrade asks for a pinned service without clients.
func sayPublic(ts *testscript.TestScript, _ bool, args []string) {
	objects, err := kio.FromBytes([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	for _, o := range objects {
		if o.GetKind() == "OnionService" {
			ts.Check(o.PipeE(yaml.SetAnnotation("precast.dev/private", "false")))
		}
	}
	text, err := kio.StringAll(objects)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o644))
}

// keeps is `keeps OLD NEW`, for two files of manifests or two rendered folders, whose names end in a slash.
// NEW must have all that is promised of OLD, and may have more.
func keeps(ts *testscript.TestScript, _ bool, args []string) {
	stored, current := promisesIn(ts, args[0]), promisesIn(ts, args[1])
	if len(stored) == 0 {
		ts.Fatalf("%s holds no object", args[0])
	}
	for promise := range stored {
		if !current[promise] {
			ts.Fatalf("%s lacks %s", args[1], promise)
		}
	}
}

// promises is a set of sentences about objects.
type promises map[string]bool

func promisesIn(ts *testscript.TestScript, name string) promises {
	found := promises{}
	if !strings.HasSuffix(name, "/") {
		ts.Check(found.addFile("", ts.ReadFile(name)))
		return found
	}
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(name)), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		firstLine, rest, _ := strings.Cut(ts.ReadFile(name+file), "\n")
		return found.addFile(fmt.Sprintf("%s, which starts with %q: ", file, firstLine), rest)
	}))
	return found
}

// promisedFields returns what other objects and programs rely on. The rest of a child may be improved.
func promisedFields(o *yaml.RNode) [][]string {
	fields := [][]string{
		{"kind"},
		{"metadata", "annotations", "precast.dev/owner"},
		{"metadata", "annotations", "precast.dev/onion-address"},
		{"metadata", "annotations", "precast.dev/sealed-for"},
		{"metadata", "annotations", "precast.dev/source-hash"},
		{"metadata", "annotations", "internal.config.kubernetes.io/path"},
	}
	for label := range o.GetLabels() {
		fields = append(fields, []string{"metadata", "labels", label})
	}
	if o.GetAnnotations()["precast.dev/owner"] == "" || o.GetKind() == "SealedSecret" {
		return append(fields, []string{"spec"}, []string{"type"}, []string{"data"}, []string{"stringData"})
	}
	return append(fields, []string{"spec", "selector"}, []string{"spec", "podSelector"})
}

func (p promises) addFile(place, text string) error {
	objects, err := (&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read()
	if err != nil {
		return err
	}
	for _, o := range objects {
		namespace := o.GetNamespace()
		if place != "" {
			namespace = "" // a rendered file's path has it, even where the object did not
		}
		for _, field := range promisedFields(o) {
			node, err := o.Pipe(yaml.Lookup(field...))
			if err != nil {
				return err
			}
			if node == nil {
				continue
			}
			var value any
			if err := node.YNode().Decode(&value); err != nil {
				return err
			}
			p[fmt.Sprintf("%s%s %s/%s with %v: %v", place, o.GetKind(), namespace, o.GetName(), field, value)] = true
		}
	}
	return nil
}
