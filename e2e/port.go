//go:build e2e

package e2e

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

// freePort returns a port, for TCP and UDP, that no other test is given.
func freePort(tb testing.TB) int {
	tb.Helper()
	for {
		port := firstPort + int(portsTaken.Add(1))
		if port > lastPort {
			tb.Fatal("no free port is left")
		}
		if !listening(loopback(port)) {
			return port
		}
	}
}

// freeAddress returns a free port as "127.0.0.1:port".
func freeAddress(tb testing.TB) string {
	tb.Helper()
	return loopback(freePort(tb))
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// listening reports whether address accepts TCP connections.
func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
