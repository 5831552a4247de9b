//go:build e2e

package harness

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
)

// TorNetwork holds the torrc lines that join a private Tor network.
type TorNetwork struct{ Join string }

// StartTorNetwork starts a network whose relays listen on an address of this network namespace.
func StartTorNetwork(tb testing.TB, address string) TorNetwork {
	tb.Helper()
	dir := tb.TempDir()
	var join []byte
	relays := Command{Args: []string{RepoPath("e2e", "tornet"), dir, address}}.Start(tb)
	relays.WaitUntil(tb, "the Tor network to start", func() bool {
		join, _ = os.ReadFile(filepath.Join(dir, "join.torrc"))
		return len(join) > 0
	})
	return TorNetwork{Join: string(join)}
}

// TorClient is a tor that fetches pages from onion services.
type TorClient struct {
	tor     Command
	running *Process
	http    *http.Client
}

// The replies by which tor's SOCKS port says why an onion service is out of reach.
const (
	DescriptorNotFound = 0xF0
	ClientKeyMissing   = 0xF4
	ClientKeyWrong     = 0xF5
)

// StartClient starts a client that has the given private lines.
func (n TorNetwork) StartClient(tb testing.TB, privateLines ...string) *TorClient {
	tb.Helper()
	socks := Loopback(FreePort(tb))
	files := map[string]string{
		"torrc":      n.Join + "DataDirectory ./data\nClientOnionAuthDir ./keys\nSocksPort " + socks + " ExtendedErrors\n",
		"keys/.keep": "",
	}
	for i, line := range privateLines {
		files[fmt.Sprintf("keys/%d.auth_private", i)] = line
	}
	dir := WriteFiles(tb, files)
	require.NoError(tb, os.Chmod(filepath.Join(dir, "keys"), 0o700))
	tor := Command{Dir: dir, Args: []string{"tor", "-f", "torrc"}}
	return &TorClient{
		tor:     tor,
		running: tor.Start(tb),
		http: &http.Client{
			Timeout:   15 * time.Second,
			Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "socks5", Host: socks}), DisableKeepAlives: true},
		},
	}
}

// Get makes one attempt to fetch a page.
func (c *TorClient) Get(tb testing.TB, address string) (string, error) {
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

// RequirePage waits for the address to answer, and requires that it gives page.
func (c *TorClient) RequirePage(tb testing.TB, address, page string) {
	tb.Helper()
	var got string
	WaitFor(tb, "a page from "+address, func() bool {
		var err error
		got, err = c.Get(tb, address)
		return err == nil
	})
	require.Equal(tb, page, got)
}

// RequireRefusal requires that no attempt gets a page, until one fails for the
// given reason. A mere timeout would prove nothing.
func (c *TorClient) RequireRefusal(tb testing.TB, address string, reason int) {
	tb.Helper()
	WaitFor(tb, fmt.Sprintf("the SOCKS reply %#x for %s", reason, address), func() bool {
		_, err := c.Get(tb, address)
		require.Error(tb, err, "the client got the page")
		return strings.HasSuffix(err.Error(), "code: "+strconv.Itoa(reason))
	})
}
