//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// torNetwork holds the torrc lines that join a private Tor network.
type torNetwork struct{ join string }

func startTorNetwork(tb testing.TB) torNetwork {
	tb.Helper()
	dir := tb.TempDir()
	var join []byte
	harness.Command{Args: []string{harness.RepoPath("e2e", "tornet"), dir}}.Start(tb).WaitUntil(tb, "the Tor network to start", func() bool {
		join, _ = os.ReadFile(filepath.Join(dir, "join.torrc"))
		return len(join) > 0
	})
	return torNetwork{join: string(join)}
}

// torClient is a tor that fetches pages from onion services.
type torClient struct {
	tor     harness.Command
	running *harness.Process
	http    *http.Client
}

// The replies by which tor's SOCKS port says why an onion service is out of reach.
const (
	descriptorNotFound = 0xF0
	clientKeyMissing   = 0xF4
	clientKeyWrong     = 0xF5
)

// startClient starts a client that has the given private lines.
func (n torNetwork) startClient(tb testing.TB, privateLines ...string) *torClient {
	tb.Helper()
	socks := harness.Loopback(harness.FreePort(tb))
	files := map[string]string{
		"torrc":      n.join + "DataDirectory ./data\nClientOnionAuthDir ./keys\nSocksPort " + socks + " ExtendedErrors\n",
		"keys/.keep": "",
	}
	for i, line := range privateLines {
		files[fmt.Sprintf("keys/%d.auth_private", i)] = line
	}
	dir := harness.WriteFiles(tb, files)
	require.NoError(tb, os.Chmod(filepath.Join(dir, "keys"), 0o700))
	tor := harness.Command{Dir: dir, Args: []string{"tor", "-f", "torrc"}}
	return &torClient{
		tor:     tor,
		running: tor.Start(tb),
		http: &http.Client{
			Timeout:   15 * time.Second,
			Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "socks5", Host: socks}), DisableKeepAlives: true},
		},
	}
}

func (c *torClient) get(tb testing.TB, address string) (string, error) {
	tb.Helper()
	require.False(tb, c.running.Exited(), "the client's tor exited")
	response, err := c.http.Get("http://" + address + "/")
	if os.IsTimeout(err) {
		// tor clings for minutes to a rendezvous that the service missed, or to the
		// introduction point of a pod that has stopped. A restart makes it forget them.
		c.running.Stop()
		c.running = c.tor.Start(tb)
	}
	if err != nil {
		time.Sleep(time.Second) // tor asks a directory again only after a while
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

// requirePage waits for the address to answer, and requires that it gives page.
func (c *torClient) requirePage(tb testing.TB, address, page string) {
	tb.Helper()
	var got string
	harness.WaitFor(tb, "a page from "+address, func() bool {
		var err error
		got, err = c.get(tb, address)
		return err == nil
	})
	require.Equal(tb, page, got)
}

// requireRefusal requires that no attempt gets a page, until one fails for the
// given reason. A mere timeout would prove nothing.
func (c *torClient) requireRefusal(tb testing.TB, address string, reason int) {
	tb.Helper()
	harness.WaitFor(tb, fmt.Sprintf("the SOCKS reply %#x for %s", reason, address), func() bool {
		_, err := c.get(tb, address)
		require.Error(tb, err, "the client got the page")
		return strings.HasSuffix(err.Error(), "code: "+strconv.Itoa(reason))
	})
}
