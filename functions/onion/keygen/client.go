package keygen

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

func (r *run) client() Result {
	// The name also names the private key's file. A valid one has no slash, so the file stays in this folder.
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		r.report.Errorf(nil, `%q cannot name a Secret; use lower-case letters, digits, "-" and "."`, r.Name)
	}
	address := r.serviceAddress()
	key, err := onionkey.GenerateClient()
	if err != nil {
		r.report.Errorf(nil, "no key can be made: %v", err)
	}
	file := cmp.Or(r.PrivateFile, r.Name+".auth_private")
	if r.findings.Failed() || !r.writePrivate(file, key.PrivateLine(address)) {
		return Result{}
	}

	s := r.newSecret(r.Name)
	s.StringData = map[string]string{onionkey.ClientPublicEntry: key.Public()}
	notes := []string{"The private key is in " + file + ". Give that to the client, and keep it out of Git."}
	if address == "" {
		notes = append(notes, "Replace "+onionkey.UnknownAddress+` in it with the service's address, without ".onion".`)
	}
	return Result{Manifests: []*krm.Object{krm.FromChild(s)}, Notes: notes, privateFile: file}
}

// Discard is for a result whose manifests could not be printed. It removes a
// client's private key, which is of no use without its public half, and would
// make the next run fail. A stored key stays, and so do the notes that say where it is.
func (r *Result) Discard() error {
	if r.privateFile == "" {
		return nil
	}
	r.Notes = nil
	return os.Remove(r.privateFile)
}

func (r *run) serviceAddress() onionkey.Address {
	address, err := onionkey.ParseAddress(r.Address)
	if err != nil && r.Address != "" {
		r.report.Errorf(nil, "--address %v; copy it from the service's key Secret or status", err)
	}
	return address
}

func (r *run) writePrivate(path, line string) (written bool) {
	err := writeNew(path, line)
	const cure = "name another file with --private-file"
	if errors.Is(err, fs.ErrExist) {
		r.report.Errorf(nil, "%s exists already, and may be a client's only key; move it, or %s", path, cure)
	} else if err != nil {
		r.report.Errorf(nil, "the private key cannot be written: %v; %s", err, cure)
	}
	return err == nil
}

// writeNew writes a file that only its owner can read, whole or not at all.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
