//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClientsPrivateKeyGoesIfItsPublicHalfIsLost(t *testing.T) {
	reader, closedPipe, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer closedPipe.Close()
	readOnly, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer readOnly.Close()

	for _, output := range []*os.File{closedPipe, readOnly} {
		var messages strings.Builder
		command := exec.CommandContext(t.Context(), "precast", "keygen", "--client", "alice", "-o", "-")
		command.Dir, command.Stdout, command.Stderr = t.TempDir(), output, &messages
		require.EqualError(t, command.Run(), "exit status 1")
		assert.NoFileExists(t, filepath.Join(command.Dir, "alice.auth_private"))
		assert.Regexp(t, `\Aerror: write /dev/stdout: .*\n\z`, messages.String())
	}
}
