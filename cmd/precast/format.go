package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/review"
)

// formatFlag takes one of some formats.
type formatFlag struct {
	value   review.Format
	choices []review.Format
}

// addFormatFlag makes the first of choices the default.
func addFormatFlag(command *cobra.Command, name, purpose string, choices []review.Format) *formatFlag {
	flag := &formatFlag{value: choices[0], choices: choices}
	command.Flags().Var(flag, name, purpose+" in this `FORMAT`: "+krm.Join(choices))
	return flag
}

// addFindingsFlag adds the flag that printFindings and fail obey.
func addFindingsFlag(command *cobra.Command) {
	addFormatFlag(command, "findings", "write errors, warnings and notes", review.FindingFormats)
}

func findingsFormat(command *cobra.Command) review.Format {
	if flag := command.Flag("findings"); flag != nil {
		return review.Format(flag.Value.String())
	}
	return review.Text
}

func (*formatFlag) Type() string { return "string" }

func (f *formatFlag) String() string { return string(f.value) }

func (f *formatFlag) Set(value string) error {
	if f.value = review.Format(value); !slices.Contains(f.choices, f.value) {
		return fmt.Errorf("use one of %s", krm.Join(f.choices))
	}
	return nil
}
