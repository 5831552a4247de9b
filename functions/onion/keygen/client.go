package keygen

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
)

func (r *run) client() {
	// The name also names the private key's file. A valid one has no slash, so the file stays in this folder.
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		r.report.Errorf(nil, `%q cannot name a Secret; use lower-case letters, digits, "-" and "."`, r.Name)
	}
	address, err := onionkey.ParseAddress(r.Address)
	if err != nil && r.Address != "" {
		r.report.Errorf(nil, "--address %v; copy it from the service's key Secret or status", err)
	}
	key, err := onionkey.GenerateClient()
	if err != nil {
		r.report.Errorf(nil, "no key can be made: %v", err)
	}
	file := cmp.Or(r.PrivateFile, r.Name+".auth_private")
	r.checkNew(file, "--private-file")
	if r.findings.Failed() || !r.writePrivate(file, key.PrivateLine(address)) {
		return
	}

	s := r.newSecret(r.Name)
	s.StringData = map[string]string{onionkey.ClientPublicEntry: key.Public()}
	if !r.write(krm.FromChild(s)) {
		_ = os.Remove(file) // it is of no use without its public half, and the next run would name it if it stayed
	}
	r.notef("The private key is in %s, which the .gitignore beside it lists. Give it to the client.", file)
	if address == "" {
		r.notef(`Replace %s in it with the service's address, without ".onion".`, onionkey.UnknownAddress)
	}
}

func (r *run) writePrivate(path, line string) (written bool) {
	err := hideFromGit(path)
	if err == nil {
		err = repo.WriteNew(path, []byte(line), 0o600)
	}
	if err != nil {
		r.report.Errorf(nil, "the private key cannot be written: %v; name another file with --private-file", err)
	}
	return err == nil
}

var specialToGit = regexp.MustCompile(`[\\*?\[ ]`)

// hideFromGit adds a file to the end of the .gitignore beside it, which outranks every other rule.
func hideFromGit(path string) error {
	list := filepath.Join(filepath.Dir(path), ".gitignore")
	if strings.ContainsAny(filepath.Base(path), "\r\n") {
		return errors.New("a .gitignore cannot list a name with a line break")
	}
	if info, err := repo.Lstat(list); err == nil && !info.Mode().IsRegular() {
		return errors.New(list + " is no plain file, so Git would not read it")
	}
	return appendLine(list, "/"+specialToGit.ReplaceAllString(filepath.Base(path), `\$0`))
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
