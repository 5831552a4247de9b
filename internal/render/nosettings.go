package render

import (
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/krm"
)

// reportNoSettings is for a run that found no precast.yaml. Its defaults may move or drop what the settings had made.
func reportNoSettings(required bool, findings *krm.Findings) {
	const hidden = "there is no " + config.FileName + " in the part of the repository that Argo CD sent; " +
		"add the file's path to the app's annotation " + argocd.GeneratePathsAnnotation + ", as in .;/" + config.FileName
	switch report, partial := findings.On(nil), argocd.FromEnv().Partial; {
	case findings.Failed(): // The file is there, and was refused.
	case required && partial:
		report.Errorf(nil, hidden)
	case required:
		report.Errorf(nil, "--require-settings is set, but there is no %s in or above the rendered folder; "+
			"add one to the repository, even if it is empty", config.FileName)
	case partial:
		report.Notef(nil, "the default settings apply, as "+hidden)
	}
}
