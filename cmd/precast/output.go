package main

import (
	"bufio"
	"io"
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
