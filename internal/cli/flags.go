package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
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
	flags.StringVar(&options.Flags.SSM.ParametersFile, "parameters", "", "read parameters from `FILE`, not from AWS")
	flags.StringVar(&options.Flags.Sealing.CertificateFile, "certificate", "",
		"seal with the Sealed Secrets controller's public certificate in `FILE`")
}

// AddFormatFlag adds a flag that takes one of choices, by default the first.
func AddFormatFlag(command *cobra.Command, value *review.Format, name, purpose string, choices ...review.Format) {
	*value = choices[0]
	command.Flags().Var(formatFlag{value, choices}, name, purpose+" in this `FORMAT`: "+krm.Join(choices))
}

type formatFlag struct {
	value   *review.Format
	choices []review.Format
}

func (formatFlag) Type() string { return "string" }

func (f formatFlag) String() string { return string(*f.value) }

func (f formatFlag) Set(value string) error {
	if !slices.Contains(f.choices, review.Format(value)) {
		return fmt.Errorf("use one of %s", krm.Join(f.choices))
	}
	*f.value = review.Format(value)
	return nil
}
