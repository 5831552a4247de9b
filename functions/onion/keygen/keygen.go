// Package keygen makes the identities of onion services and the keys of their
// clients, as manifests that belong to the user from then on.
package keygen

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/repo"
)

// Options say what [Run] makes.
type Options struct {
	// Name is that of the service, or of the client.
	Name string
	// Output is the new file for the manifests. Without it they go to Stdout, if there is one.
	Output string
	Stdout io.Writer

	// ConfigFile replaces the nearest precast.yaml.
	ConfigFile string
	Flags      config.Flags

	// Import is a key file of tor's to use in place of a new key, or "-" for Stdin.
	Import string
	Stdin  io.Reader
	// Parameter is where in Parameter Store the key goes. It may hold variables.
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

// Result is what [Run] has to say.
type Result struct {
	// Notes tell the user what was made, and what is left to do. There are none after an error.
	Notes    []string
	Findings []krm.Finding
}

type run struct {
	Options

	cfg      *config.Config
	findings *krm.Findings
	report   *krm.Report
	notes    []string
}

// Run makes the keys that options ask for. It checks all it can before it stores or writes anything.
func Run(ctx context.Context, options Options) Result {
	findings := new(krm.Findings)
	r := run{Options: options, findings: findings, report: findings.On(nil)}
	r.cfg = render.LoadSettings(
		render.Options{Paths: []string{r.settingsDir()}, ConfigFile: options.ConfigFile, Flags: options.Flags}, findings)
	if r.Output != "" {
		r.checkNew(r.Output, "--output")
	}
	if options.Client {
		r.client()
	} else {
		r.identities(ctx)
	}
	if findings.Failed() {
		return Result{Findings: findings.Sorted()}
	}
	return Result{Notes: r.notes, Findings: findings.Sorted()}
}

// settingsDir leads to the settings under which the file will be rendered. A key
// that is sealed with another environment's certificate could never be opened.
func (r *run) settingsDir() string {
	dir := filepath.Dir(r.Output)
	if repo.Of(".", "").Contains(repo.Real(dir)) {
		return dir
	}
	return "."
}

// checkNew reports a file that could not be written, while no key depends on it.
func (r *run) checkNew(path, flag string) {
	_, err := repo.Lstat(path)
	_, folderErr := repo.Stat(filepath.Dir(path) + "/.")
	switch {
	case err == nil:
		r.report.Errorf(nil, "%s exists already, and may hold the only copy of a key; keep using it, "+
			"or name a new file with %s", path, flag)
	case folderErr != nil:
		r.report.Errorf(nil, "%s cannot be written, as %s is no folder; make it first", path, filepath.Dir(path))
	}
}

// write reports whether it has delivered the manifests.
func (r *run) write(manifests ...*krm.Object) (written bool) {
	var text bytes.Buffer
	err := krm.DrainTo(&text, manifests)
	switch {
	case err != nil:
	case r.Output != "" && r.Plain:
		err = repo.WriteNew(r.Output, text.Bytes(), 0o600)
	case r.Output != "":
		err = repo.WriteNew(r.Output, text.Bytes(), 0o666)
	case r.Stdout != nil:
		_, err = text.WriteTo(r.Stdout)
	}
	if err != nil {
		r.report.Errorf(nil, "%v", err)
	}
	return err == nil
}

func (r *run) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *run) newSecret(name string) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: r.cfg.Namespace},
	}
}
