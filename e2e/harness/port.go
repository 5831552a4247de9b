//go:build e2e

package harness

import (
	"net"
	"strconv"
	"sync/atomic"
	"testing"
)

// Ports are counted out from below the kernel's ephemeral range. So no two
// tests get the same one, and no outgoing connection takes one meanwhile.
const firstPort, lastPort = 20000, 32000

var portsTaken atomic.Int32

// FreePort returns a port, for TCP and UDP, that no other test is given.
func FreePort(tb testing.TB) int {
	tb.Helper()
	for {
		port := firstPort + int(portsTaken.Add(1))
		if port > lastPort {
			tb.Fatal("no free port is left")
		}
		if !Listening(Loopback(port)) {
			return port
		}
	}
}

// FreeAddress returns a free port as "127.0.0.1:port".
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	return Loopback(FreePort(tb))
}

// Loopback returns "127.0.0.1:port".
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// Listening reports whether address accepts TCP connections.
func Listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
