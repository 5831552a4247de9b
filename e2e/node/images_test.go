//go:build e2e

package node

import (
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// torImage has Debian's tor and BusyBox.
const torImage = "tor:local"

// newRoot returns a folder with BusyBox, and with programs and their libraries in /bin.
func newRoot(tb testing.TB, programs ...string) string {
	tb.Helper()
	root := tb.TempDir()
	kubenode(tb, append([]string{"root", root}, programs...)...)
	return root
}

// importImage makes an image of a folder. config is JSON such as {"Entrypoint": ["tor"]}.
func importImage(tb testing.TB, name, root, config string) {
	tb.Helper()
	kubenode(tb, "image", name, root, config)
}

func importImages(tb testing.TB) {
	tb.Helper()
	importImage(tb, torImage, newRoot(tb, "tor"), "{}")
	importImage(tb, "precast-status", newRoot(tb, harness.StatusWriterBinary(tb)), `{"Entrypoint": ["precast-status"]}`)

	proxy := filepath.Join(tb.TempDir(), "proxy")
	harness.MustRun(tb, "go", "build", "-ldflags=-s -w", "-o", proxy, "./proxy")
	gateway := render(tb, "", "apiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: any}\n"+
		"spec: {dnsName: example.com, ports: [{port: 443}]}")
	envoy := harness.ObjectsOfKind[appsv1.Deployment](tb, gateway, "Deployment")[0].Spec.Template.Spec.Containers[0].Image
	importImage(tb, envoy, newRoot(tb, proxy), `{"Entrypoint": ["proxy"]}`)
}
