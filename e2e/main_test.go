//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestMain(m *testing.M) {
	if !isolated() {
		fmt.Fprintln(os.Stderr, "these tests must not reach a network: run them with `make e2e`")
		os.Exit(1)
	}
	log.SetLogger(logr.Discard())
	defer harness.EndRun()
	m.Run()
}

// isolated reports whether loopback is the only network interface that is up.
func isolated() bool {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return false
		}
	}
	return err == nil
}
