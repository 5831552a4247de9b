package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/report"
)

// formatFlag takes one of some formats.
type formatFlag struct {
	value   report.Format
	choices []report.Format
}

// addFormatFlag makes the first of choices the default.
func addFormatFlag(command *cobra.Command, name, purpose string, choices []report.Format) *formatFlag {
	flag := &formatFlag{value: choices[0], choices: choices}
	command.Flags().Var(flag, name, purpose+" in this `FORMAT`: "+inventory.Join(choices))
	return flag
}

// addFindingsFlag adds the flag that printFindings and fail obey.
func addFindingsFlag(command *cobra.Command) {
	addFormatFlag(command, "findings", "write errors, warnings and notes", report.FindingFormats)
}

func findingsFormat(command *cobra.Command) report.Format {
	if flag := command.Flag("findings"); flag != nil {
		return report.Format(flag.Value.String())
	}
	return report.Text
}

func (*formatFlag) Type() string { return "string" }

func (f *formatFlag) String() string { return string(f.value) }

func (f *formatFlag) Set(value string) error {
	if f.value = report.Format(value); !slices.Contains(f.choices, f.value) {
		return fmt.Errorf("use one of %s", inventory.Join(f.choices))
	}
	return nil
}
