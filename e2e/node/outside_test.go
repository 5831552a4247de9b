//go:build e2e

package node

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

var outsideHosts atomic.Int32

// startOutsideHost serves page, on a port, under a name that only the node's resolver knows. It
// returns the address, which like the node exists only in the tests' own network namespace.
func startOutsideHost(t *testing.T, name string, port int, page string) (address string) {
	t.Helper()
	address = fmt.Sprintf("192.0.2.%d", outsideHosts.Add(1))
	harness.MustRun(t, "ip", "address", "add", address+"/32", "dev", "lo")
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
	require.NoError(t, err)
	serve := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: serve}}
	server.Start()
	t.Cleanup(server.Close)
	appendToNodeFile(t, "hosts", address+" "+name)
	return address
}

// appendToNodeFile adds a line to the node's hosts or resolv.conf.
func appendToNodeFile(tb testing.TB, name, line string) {
	tb.Helper()
	file, err := os.OpenFile(filepath.Join(nodeDir, name), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(tb, err)
	defer file.Close()
	_, err = fmt.Fprintln(file, line)
	require.NoError(tb, err)
}

var sharedTorNetwork harness.Shared[harness.TorNetwork]

// torNetwork returns a private Tor network that pods can join.
func torNetwork(tb testing.TB) harness.TorNetwork {
	tb.Helper()
	return sharedTorNetwork.Get(tb, func(tb testing.TB) harness.TorNetwork {
		tb.Helper()
		return harness.StartTorNetwork(tb, nodeAddress)
	})
}
