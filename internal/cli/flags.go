// Package cli holds the flags by which precast and precast-migrate say what to render.
package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/render"
)

// AddInputFlags adds the flags of every command that reads manifests.
func AddInputFlags(command *cobra.Command, options *render.Options) {
	flags := command.Flags()
	flags.StringVar(&options.ConfigFile, "config", "",
		"read settings from `FILE` (default: the nearest precast.yaml, up to the repository's root)")
	flags.StringVarP(&options.Flags.Namespace, "namespace", "n", "",
		"namespace `NS` for objects without one (default: $ARGOCD_APP_NAMESPACE)")
	AddVariablesFlag(command, &options.Flags)
	flags.BoolVar(&options.Flags.Strict, "strict", false, "make warnings errors")
	flags.BoolVar(&options.Flags.Kustomize.EnableHelm, "enable-helm", false,
		"inflate a kustomization's helmCharts with the helm on PATH")
	flags.Func("load-restrictor", "the `MODE` LoadRestrictionsNone lets a kustomization read files outside its folder",
		func(value string) error {
			options.Flags.Kustomize.LoadRestrictor = value
			return config.CheckLoadRestrictor(value)
		})
}

// AddVariablesFlag adds --var.
func AddVariablesFlag(command *cobra.Command, flags *config.Flags) {
	flags.Variables = map[string]string{}
	command.Flags().Func("var", "set a variable, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if !found {
			return errors.New("write NAME=VALUE, as in env=prod")
		}
		flags.Variables[name] = value
		return config.CheckVariable(name, value)
	})
}

// AddSealingFlags adds the flags of a command that reads parameters and seals them.
func AddSealingFlags(command *cobra.Command, options *render.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Flags.Parameters, "parameters", "", "read parameters from `FILE`, not from AWS")
	flags.StringVar(&options.Flags.Certificate, "certificate", "",
		"seal with the Sealed Secrets controller's public certificate in `FILE`")
}
