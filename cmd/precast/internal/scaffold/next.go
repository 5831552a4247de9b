package scaffold

import (
	"os"
	"regexp"
	"strings"

	"github.com/precast-krm/precast/internal/config"
)

func (r *run) next(targets []*config.Config) string {
	if r.Dir == "." {
		return r.nextInDir(targets)
	}
	return "cd " + quote(r.Dir) + " && " + r.nextInDir(targets)
}

// nextInDir returns the command for the first thing that a render would lack, or else the render.
func (r *run) nextInDir(targets []*config.Config) string {
	flags, path := []string{""}, "."
	if len(r.Environments) > 0 {
		flags, path = nil, "--all"
	}
	for _, name := range r.Environments {
		flags = append(flags, " --env "+name)
	}
	for i, cfg := range targets {
		if _, err := os.Stat(cfg.Sealing.CertificateFile); err != nil && cfg.Sealing.CertificateFile != "" {
			return "kubeseal --fetch-cert | precast init" + flags[i] + " --certificate -"
		}
	}
	// Only AWS knows whether the seed exists, and init keeps one that does.
	if seed := targets[0].Sealing.Seed; r.Seed == "" && seed != "" {
		return "precast init" + strings.Join(flags, "") + " --seed " + quote(seed)
	}
	if targets[0].SSM.LockFile != "" {
		return "precast lock " + path + " && precast render " + path
	}
	return "precast render " + path
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// quote keeps users' text one word to a shell.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
