// Package keygen makes the identities of onion services and the keys of their
// clients, as manifests that belong to the user from then on.
package keygen

import (
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
)

// Options say what [Run] makes.
type Options struct {
	// Name is that of the service, or of the client.
	Name string

	// ConfigFile replaces the nearest precast.yaml.
	ConfigFile string
	Flags      config.Flags

	// Import is a key file of tor's to use in place of a new key, or "-" for Stdin.
	Import string
	Stdin  io.Reader
	// Parameter is where in Parameter Store the key goes.
	Parameter string
	// Plain leaves the key unsealed.
	Plain bool

	// Backends, unless 0, makes the keys of an OnionBalancedService with that many
	// backends. Import and Parameter are then for its front.
	Backends int
	// FirstBackend, unless 0, leaves out the front and the backends before that one.
	FirstBackend int

	// Client makes a client's key in place of a service's.
	Client bool
	// Address is that of the service that the client is for, if it is known.
	Address string
	// PrivateFile receives the client's private key.
	PrivateFile string
}

// Result has no Manifests if there is an error among its Findings.
type Result struct {
	Manifests []*krm.Object
	// Notes tell the user what was made, and what is left to do.
	Notes    []string
	Findings []krm.Finding

	// privateFile is the file that was written for a client.
	privateFile string
}

type run struct {
	Options

	cfg      *config.Config
	findings *krm.Findings
	report   *krm.Report
}

// Run makes the keys that options ask for. It checks all it can before it stores or writes anything.
func Run(ctx context.Context, options Options) Result {
	findings := new(krm.Findings)
	r := run{Options: options, findings: findings, report: findings.On(nil)}
	r.cfg = render.LoadSettings(
		render.Options{Paths: []string{"."}, ConfigFile: options.ConfigFile, Flags: options.Flags}, findings)
	var result Result
	if options.Client {
		result = r.client()
	} else {
		result = r.identities(ctx)
	}
	result.Findings = findings.Sorted()
	return result
}

func (r *run) newSecret(name string) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: r.cfg.Namespace},
	}
}
