package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// TestReleasedBehaviourIsKept holds precast to what the first release, 7987a2a, stored and printed. That release made
// the files in testdata/released/stored, which the scripts know as $STORED, from the frozen inputs beside them.
// There is no switch to update them: a failure here means that something of a user's has stopped working.
func TestReleasedBehaviourIsKept(t *testing.T) {
	stored, err := filepath.Abs("testdata/released/stored")
	require.NoError(t, err)
	inputs, err := txtar.ParseFile("testdata/released/inputs/files.txtar")
	require.NoError(t, err)
	certificate, err := os.ReadFile("testdata/released/inputs/cert.pem")
	require.NoError(t, err)
	for _, file := range inputs.Files {
		if path.Base(file.Name) == "precast.yaml" {
			beside := path.Join(path.Dir(file.Name), "cert.pem")
			inputs.Files = append(inputs.Files, txtar.File{Name: beside, Data: certificate})
		}
	}

	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/released",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "outline": outline, "unpack": unpackArchive, "replace": replaceText,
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

// outline is `outline FILE` or `outline DIR/`. It prints what must not change of some manifests, of a ResourceList or
// of a rendered folder, whose paths and first lines count too.
func outline(ts *testscript.TestScript, _ bool, args []string) {
	if !strings.HasSuffix(args[0], "/") {
		ts.Check(outlineObjects(ts.Stdout(), ts.ReadFile(args[0])))
		return
	}
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		firstLine, rest, _ := strings.Cut(ts.ReadFile(args[0]+name), "\n")
		fmt.Fprintf(ts.Stdout(), "%s starts with %q\n", name, firstLine)
		return outlineObjects(ts.Stdout(), rest)
	}))
}

// heldOfEveryChild and heldByKind name the fields that other objects and programs rely on. The rest of a child, such
// as a pod's probes or a proxy's config, may be improved. The user's own objects are held whole.
var (
	heldOfEveryChild = [][]string{
		{"metadata", "labels"},
		{"metadata", "annotations", "precast.dev/owner"},
		{"metadata", "annotations", "precast.dev/onion-address"},
		{"metadata", "annotations", "internal.config.kubernetes.io/path"},
	}
	heldByKind = map[string][][]string{
		"Service":                 {{"spec"}},
		"ServiceMonitor":          {{"spec"}},
		"NetworkPolicy":           {{"spec"}},
		"HorizontalPodAutoscaler": {{"spec"}},
		"PodDisruptionBudget":     {{"spec"}},
		"SealedSecret": {
			{"metadata", "annotations", "precast.dev/sealed-for"},
			{"metadata", "annotations", "precast.dev/source-hash"},
			{"spec"},
		},
		"Deployment": {
			{"spec", "selector"},
			{"spec", "template", "metadata", "labels"},
			{"spec", "template", "spec", "containers", "0", "name"},
			{"spec", "template", "spec", "containers", "0", "ports"},
		},
	}
)

func outlineObjects(w io.Writer, text string) error {
	objects, err := (&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read()
	if err != nil {
		return err
	}
	for _, o := range objects {
		fmt.Fprintf(w, "--- %s %s %s/%s\n", o.GetApiVersion(), o.GetKind(), o.GetNamespace(), o.GetName())
		if o.GetAnnotations()["precast.dev/owner"] == "" {
			fmt.Fprintf(w, "sha256 of the whole: %x\n", sha256.Sum256([]byte(o.MustString())))
		} else if err := outlineChild(w, o); err != nil {
			return err
		}
	}
	return nil
}

func outlineChild(w io.Writer, child *yaml.RNode) error {
	for _, field := range slices.Concat(heldOfEveryChild, heldByKind[child.GetKind()]) {
		node, err := child.Pipe(yaml.Lookup(field...))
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
		fmt.Fprintf(w, "%s: %v\n", strings.Join(field, "."), value)
	}
	return nil
}
