// Package keygen makes the identities of onion services and the keys of their
// clients, as manifests that belong to the user from then on.
package keygen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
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
	// journal is what interrupted runs have left.
	journal []byte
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
		r.notes = nil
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
	return r.report.Check(nil, err)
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

func (r *run) client() {
	// The name also names the private key's file. A valid one has no slash, so the file stays in this folder.
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		r.report.Errorf(nil, `%q cannot name a Secret; use lower-case letters, digits, "-" and "."`, r.Name)
	}
	address, err := onionkey.ParseAddress(r.Address)
	if err != nil && r.Address != "" {
		r.report.Errorf(nil, "--address %v; copy it from the service's key Secret or status", err)
	}
	public, privateLine, err := onionkey.GenerateClient(address)
	if err != nil {
		r.report.Errorf(nil, "no key can be made: %v", err)
	}
	file := cmp.Or(r.PrivateFile, r.Name+".auth_private")
	r.checkNew(file, "--private-file")
	if r.findings.Failed() {
		return
	}
	if err := writePrivate(file, privateLine.Reveal()); err != nil {
		r.report.Errorf(nil, "the private key cannot be written: %v; name another file with --private-file", err)
		return
	}

	s := r.newSecret(r.Name)
	s.StringData = map[string]string{onionkey.ClientPublicEntry: public}
	if !r.write(krm.FromChild(s)) {
		_ = os.Remove(file) // it is of no use without its public half, and the next run would name it if it stayed
	}
	r.notef("The private key is in %s, which the .gitignore beside it lists. Give it to the client.", file)
	if address == "" {
		r.notef(`Replace %s in it with the service's address, without ".onion".`, onionkey.UnknownAddress)
	}
}

var specialToGit = regexp.MustCompile(`[\\*?\[ ]`)

// writePrivate first adds the file to the end of the .gitignore beside it, which outranks every other rule.
func writePrivate(path, text string) error {
	list := filepath.Join(filepath.Dir(path), ".gitignore")
	if strings.ContainsAny(filepath.Base(path), "\r\n") {
		return errors.New("a .gitignore cannot list a name with a line break")
	}
	if info, err := repo.Lstat(list); err == nil && !info.Mode().IsRegular() {
		return errors.New(list + " is no plain file, so Git would not read it")
	}
	if err := appendLine(list, "/"+specialToGit.ReplaceAllString(filepath.Base(path), `\$0`)); err != nil {
		return err
	}
	return repo.WriteNew(path, []byte(text), 0o600)
}

// appendLine makes line the last one of a file, and returns once that is on disk.
func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	text, readErr := io.ReadAll(file)
	if len(text) > 0 && text[len(text)-1] != '\n' {
		line = "\n" + line
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(readErr, err, file.Sync(), file.Close())
}
