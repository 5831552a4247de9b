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
