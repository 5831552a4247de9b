//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manyObjects is more than a pipe holds.
func manyObjects() string {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%d}\n---\n", i)
	}
	return text.String()
}

func TestAClosedPipeIsAFailure(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()

	command := exec.CommandContext(t.Context(), "precast", "render", "-")
	command.Stdin, command.Stdout = strings.NewReader(manyObjects()), writer
	require.ErrorContains(t, command.Run(), "broken pipe")
}

func TestSIGTERMIsAFailureWithNoOutput(t *testing.T) {
	var output strings.Builder
	command := exec.CommandContext(t.Context(), "precast", "render", "-")
	command.Stdout = &output
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())

	// The write returns only once precast is reading.
	_, err = io.WriteString(stdin, manyObjects())
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.ErrorContains(t, command.Wait(), "terminated")
	assert.Empty(t, output.String())
}

func TestAnInterruptedDiffLeavesNothingBehind(t *testing.T) {
	// The filter says that the old side is being read, and then waits until git has gone.
	const script = `git init -q && echo '*.yaml filter=slow' >.gitattributes &&
		echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}' >a.yaml && git add . &&
		git -c user.name=a -c user.email=a@example.com commit -qm a && mkfifo .git/reading &&
		git config filter.slow.smudge 'echo >.git/reading; while echo; do sleep 0.1; done'`
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "interrupt", syscall.SIGTERM: "terminated"} {
		dir, temporary := t.TempDir(), t.TempDir()
		setUp := exec.CommandContext(t.Context(), "sh", "-c", script)
		setUp.Dir = dir
		require.NoError(t, setUp.Run())
		command := exec.CommandContext(t.Context(), "precast", "diff", "--base", "HEAD")
		command.Dir, command.Env = dir, append(os.Environ(), "TMPDIR="+temporary)
		require.NoError(t, command.Start())
		_, err := os.ReadFile(dir + "/.git/reading")
		require.NoError(t, err)
		before, _ := os.ReadDir(temporary)
		require.Len(t, before, 1)

		require.NoError(t, command.Process.Signal(signal))
		require.ErrorContains(t, command.Wait(), want)
		after, _ := os.ReadDir(temporary)
		assert.Empty(t, after)
	}
}
