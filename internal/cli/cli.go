// Package cli is what precast and precast-migrate share as commands: their start, their errors and some flags.
//
// A command returns a plain error only for wrong usage. Whatever else goes wrong it
// passes through [PrintFindings] or [Fail], which print it.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/version"
)

// exitError ends a command that has already printed why, with that code.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// ErrFound ends a command that has found a difference or a blocker, and has printed it.
const ErrFound, errFailed, errUsage exitError = 3, 1, 2

// stderr is the real one, which Run replaces.
var stderr = os.Stderr

// Run runs a program. It returns only if that succeeds.
func Run(root *cobra.Command) {
	kustomize.FilterStderr()
	// Git sets these for a hook. They would point the git that precast or kustomize runs at the wrong folder.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		_ = os.Unsetenv(name) // it cannot fail
	}
	root.Version, root.PersistentPreRunE = version.String(), refuseEmpty
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetErr(stderr)
	command, err := root.ExecuteC()
	if code, explained := errors.AsType[exitError](err); explained {
		os.Exit(int(code))
	}
	if err != nil {
		message := fmt.Sprintf("%v\nRun '%s --help' for usage.", err, command.CommandPath())
		printFinding(command, krm.Finding{Severity: krm.Error, Message: strings.ReplaceAll(message, "\t", "  ")})
		os.Exit(int(errUsage))
	}
}

// refuseEmpty catches a shell variable that was not set. It must not turn an import
// into a new key, a path into this folder, or one cluster into the current one.
func refuseEmpty(command *cobra.Command, args []string) (err error) {
	if slices.Contains(args, "") && command.Name() != cobra.ShellCompRequestCmd {
		return errors.New("an argument is empty; give it a value")
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if strings.HasPrefix(flag.Value.Type(), "string") && (len(values) == 0 || slices.ContainsFunc(values, isBlank)) {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func isBlank(value string) bool { return strings.TrimSpace(value) == "" }

// Progress returns standard error if that is a terminal, and otherwise nil.
func Progress() io.Writer {
	if term.IsTerminal(int(stderr.Fd())) {
		return stderr
	}
	return nil
}

// PrintFindings prints findings, and returns the error that ends a failed run.
func PrintFindings(command *cobra.Command, findings []krm.Finding) error {
	var err error
	for _, finding := range findings {
		printFinding(command, finding)
		if finding.Severity == krm.Error {
			err = errFailed
		}
	}
	return err
}

func printFinding(command *cobra.Command, finding krm.Finding) {
	format := review.Text
	if flag := command.Flag("findings"); flag != nil {
		format = review.Format(flag.Value.String())
	}
	_ = review.WriteFinding(command.ErrOrStderr(), format, finding) // there is nowhere left to say so
}

// Fail prints err, unless it is nil, and returns the error that ends the run.
func Fail(command *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		printFinding(command, krm.Finding{Severity: krm.Error, Message: line})
	}
	return errFailed
}
