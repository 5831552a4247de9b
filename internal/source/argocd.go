package source

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Argo CD prunes what a render leaves out, and it reads a plain folder by other rules than precast.
// This file keeps the two from differing in silence.

// readFolderFile reads one of a folder's manifests.
func (r *Reader) readFolderFile(path string) []*krm.Object {
	text, err := r.Parser.ReadFile(path)
	if err != nil {
		r.Findings.AddFileError(path, err)
		return nil
	}
	if r.UnderArgoCD && hasSkipMarker(text) {
		return nil
	}
	return r.Parse(text, path, krm.SkipOther)
}

// reportLeftOut reports a file at the top of the folder if Argo CD would deploy it, and precast does not.
func (w *walk) reportLeftOut(path string) {
	isJsonnet := filepath.Ext(path) == ".jsonnet"
	isHidden := strings.HasPrefix(filepath.Base(path), ".") && isManifest(path)
	if !isJsonnet && (!isHidden || !w.UnderArgoCD) {
		return
	}
	if info, err := repo.Stat(path); err != nil || !info.Mode().IsRegular() || w.barred[repo.Real(path)] {
		return
	}
	// The file is no input, so its own faults are not reported.
	aside := krm.Reader{Findings: new(krm.Findings)}
	text, _ := aside.Parser.ReadFile(path)
	finding := krm.Finding{Severity: krm.Note, File: path}
	switch {
	case hasSkipMarker(text):
		return
	case isJsonnet:
		finding.Message = "precast does not evaluate Jsonnet, so this file's objects would be missing; " +
			"render it apart, or if it is not to be deployed, add the comment // " + argocd.SkipMarker
		if w.UnderArgoCD {
			finding.Severity = krm.Error
		}
	case len(aside.Parse(text, path, krm.SkipOther)) > 0:
		finding.Message = "Argo CD alone would deploy this file, but precast leaves out names that start with a dot; " +
			"rename it, or if it is not to be deployed, add the comment # " + argocd.SkipMarker
	default:
		return
	}
	w.Findings.Add(finding)
}

func hasSkipMarker(text []byte) bool {
	if decoded, fault := yamltree.Normalize(text); fault == nil {
		text = decoded
	}
	return bytes.Contains(text, []byte(argocd.SkipMarker))
}
