package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/review"
)

// A command returns a plain error only for wrong usage. Whatever else goes
// wrong it passes through printFindings or fail, which print it.

// printFindings prints findings, and returns the error that ends a failed run.
func printFindings(command *cobra.Command, findings []krm.Finding) error {
	var err error
	for _, finding := range findings {
		printFinding(command, finding)
		if finding.Severity == krm.Error {
			err = exitError(exitFailed)
		}
	}
	return err
}

func printFinding(command *cobra.Command, finding krm.Finding) {
	_ = review.WriteFinding(command.ErrOrStderr(), findingsFormat(command), finding) // there is nowhere left to say so
}

// fail prints err, unless it is nil, and returns the error that ends the run.
func fail(command *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		printFinding(command, krm.Finding{Severity: krm.Error, Message: line})
	}
	return exitError(exitFailed)
}

// writeOutput calls write with standard output, and fails if any is lost.
func writeOutput(command *cobra.Command, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(command.OutOrStdout(), 64<<10)
	if err := write(buffered); err != nil {
		return fail(command, err)
	}
	return fail(command, buffered.Flush())
}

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
