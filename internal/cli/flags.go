// Package cli holds the flags by which precast and precast-migrate say what to render.
package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/types"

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
	flags.Var(variables{&options.Flags.Variables}, "var", "set a variable of the references; may be repeated")
	flags.BoolVar(&options.Flags.Strict, "strict", false, "make warnings errors")
	flags.BoolVar(&options.Kustomize.EnableHelm, "enable-helm", false,
		"inflate a kustomization's helmCharts with the helm on PATH")
	flags.Var(loadRestrictor{&options.Kustomize.LoadAnywhere}, "load-restrictor",
		"LoadRestrictionsNone lets a kustomization read files outside its folder")
}

// AddSealingFlags adds the flags of a command that reads parameters and seals them.
func AddSealingFlags(command *cobra.Command, options *render.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Flags.Parameters, "parameters", "", "read parameters from `FILE`, not from AWS")
	flags.StringVar(&options.Flags.Certificate, "certificate", "",
		"seal with the Sealed Secrets controller's public certificate in `FILE`")
}

// variables collects each NAME=VALUE.
type variables struct{ values *map[string]string }

func (variables) Type() string { return "NAME=VALUE" }

func (variables) String() string { return "" }

func (v variables) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return errors.New("write NAME=VALUE, as in env=prod")
	}
	if *v.values == nil {
		*v.values = map[string]string{}
	}
	(*v.values)[name] = value
	return config.CheckVariable(name, value)
}

// loadRestrictor takes the values of kustomize's flag of that name.
type loadRestrictor struct{ none *bool }

func (loadRestrictor) Type() string { return "string" }

func (l loadRestrictor) String() string {
	if *l.none {
		return types.LoadRestrictionsNone.String()
	}
	return types.LoadRestrictionsRootOnly.String()
}

func (l loadRestrictor) Set(value string) error {
	*l.none = value == types.LoadRestrictionsNone.String()
	if value != l.String() {
		return fmt.Errorf("use %s or %s", types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone)
	}
	return nil
}
