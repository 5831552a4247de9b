package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"precast-migrate": main}) }

// TestCommandLines gives each script the address of a cluster that holds nothing.
func TestCommandLines(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/api/v1/secrets", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "SecretList", "items": []}`)
	})
	cluster := httptest.NewServer(routes)
	t.Cleanup(cluster.Close)
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("SERVER", cluster.URL)
		return nil
	}})
}

func TestPrecastLinksNoClusterClient(t *testing.T) {
	linksClient := func(program string) bool {
		packages, err := exec.Command("go", "list", "-deps", program).Output()
		require.NoError(t, err)
		return slices.Contains(strings.Fields(string(packages)), "k8s.io/client-go/rest")
	}
	require.True(t, linksClient("."), "the check does not recognise a client")
	assert.False(t, linksClient("../precast"))
}
