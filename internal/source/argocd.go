package source

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Argo CD prunes what a render leaves out, and it reads a plain folder by other rules than precast.
// This file keeps the two from differing in silence.

// reportLeftOut refuses a file at the top of the folder that Argo CD would deploy, and precast does not.
func (w *walk) reportLeftOut(path string) {
	isJsonnet := filepath.Ext(path) == ".jsonnet"
	isHidden := strings.HasPrefix(filepath.Base(path), ".") && krm.IsManifestName(path)
	if !isJsonnet && !isHidden || w.barred[repo.Real(path)] || w.root.Check(path) != nil {
		return
	}
	// The file is no input, so its own faults are not reported.
	aside := krm.Reader{Findings: new(krm.Findings)}
	text, err := aside.Parser.ReadFile(path)
	switch {
	case err != nil || hasSkipMarker(text):
	case isJsonnet:
		w.Findings.AddFileError(path, errors.New("precast does not evaluate Jsonnet, so this file's objects would be "+
			"missing; render it apart, or if it is not to be deployed, add the comment // "+argocd.SkipMarker))
	case len(aside.Parse(text, path, krm.SkipOther)) > 0:
		w.Findings.AddFileError(path, errors.New("precast leaves out names that start with a dot, but Argo CD alone "+
			"would deploy this file; rename it, or if it is not to be deployed, add the comment # "+argocd.SkipMarker))
	}
}

func hasSkipMarker(text []byte) bool {
	return bytes.Contains(yamltree.WithoutMark(text), []byte(argocd.SkipMarker))
}
