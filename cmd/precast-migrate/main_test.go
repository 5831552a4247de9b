package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"precast-migrate": main}) }

func TestCommandLines(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }

func TestPrecastLinksNoClusterClient(t *testing.T) {
	linksClient := func(program string) bool {
		packages, err := exec.Command("go", "list", "-deps", program).Output()
		require.NoError(t, err)
		return slices.Contains(strings.Fields(string(packages)), "k8s.io/client-go/rest")
	}
	require.True(t, linksClient("."), "the check does not recognise a client")
	assert.False(t, linksClient("../precast"))
}
