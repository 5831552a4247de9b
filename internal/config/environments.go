package config

import (
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// Top returns the nearest settings in or above dir that list environments, or nil. known is as for [repo.Of].
func Top(dir string, known repo.Root, findings *krm.Findings) *krm.Object {
	root := repo.Of(dir, known)
	for _, file := range root.Places(dir, FileName) {
		if _, err := repo.Lstat(file); err != nil || root.Check(file) != nil {
			continue
		}
		o := ReadFile(repo.Display(file), findings)
		if o != nil && o.Sets(environmentsPath) {
			return o
		}
	}
	return nil
}

// EnvironmentsOf returns the folders that top, which may be nil, lists: in order, by their paths from top's own.
func EnvironmentsOf(top *krm.Object, known repo.Root, findings *krm.Findings) (names []string) {
	if top == nil {
		return nil
	}
	dir, report := filepath.Dir(top.File), findings.On(top)
	var written settings.Precast
	top.Peek(&written)
	if len(written.Spec.Environments) == 0 {
		report.Errorf(environmentsPath, "list the environments' folders, as in [envs/*]")
	}
	for i, pattern := range written.Spec.Environments {
		matches := matchFolders(repo.DirFS(dir), path.Clean(pattern))
		if len(matches) == 0 {
			report.Errorf(environmentsPath.Index(i), "%q matches no folder in or below that of this file; "+
				"correct it, or remove it", pattern)
		}
		for _, name := range matches {
			err := repo.Of(dir, known).Check(filepath.Join(dir, name))
			if report.Check(environmentsPath.Index(i), err) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// matchFolders takes a folder without settings, just above folders that have them, to stand for those clusters.
func matchFolders(files fs.FS, pattern string) (folders []string) {
	matches, _ := fs.Glob(files, pattern) // a malformed pattern matches nothing
	for _, match := range matches {
		entries, err := fs.ReadDir(files, match)
		if err != nil || match != pattern && strings.HasPrefix(path.Base(match), ".") {
			continue
		}
		var clusters []string
		for _, entry := range entries {
			if cluster := path.Join(match, entry.Name()); hasSettings(files, cluster) {
				clusters = append(clusters, cluster)
			}
		}
		if clusters == nil || hasSettings(files, match) {
			clusters = []string{match}
		}
		folders = append(folders, clusters...)
	}
	return folders
}

func hasSettings(files fs.FS, dir string) bool {
	_, err := fs.Stat(files, path.Join(dir, FileName))
	return err == nil
}

// OutputOf returns the rendered folder of the environment in dir, or "" if the settings name none that can be used.
func (c *Config) OutputOf(dir string, findings *krm.Findings) string {
	if c.Output == "" {
		return ""
	}
	layer := c.Source(OutputPath)
	report := findings.On(layer)
	variables := labels.Merge(map[string]string{"env": filepath.Base(repo.Real(dir))}, c.VariablesFor(OutputPath))
	output := placeholder.ReplaceAllStringFunc(c.Output, func(written string) string {
		value, known := variables[strings.Trim(written, "{}")]
		if !known {
			report.Errorf(OutputPath, "%s has no variable %s; set it under variables there", dir, written)
		}
		return value
	})
	output = repo.Display(repo.Resolve(filepath.Dir(layer.File), output))
	if err := repo.Of(dir, c.Root).Check(output); err != nil {
		report.Errorf(OutputPath, "%s is outside the repository; name a folder in it", output)
	}
	if report.Failed() {
		return ""
	}
	return output
}
