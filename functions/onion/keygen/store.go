package keygen

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

// journalSuffix follows the output's name in that of a file which lists each key's address before the key is
// stored. By it the next run tells the keys of an interrupted one from those of another service.
const journalSuffix = ".pending"

var reservedName = regexp.MustCompile(`(?i)^/?(aws|ssm)`)

// store puts the keys into Parameter Store, and writes the Secrets that refer to them.
func (r *run) store(ctx context.Context, ids []identity) {
	aws := awsstore.New(r.cfg.SSM, r.cfg.Progress, r.cfg.Errorf)
	if path := field.NewPath("spec", "ssm", "parametersFile"); r.cfg.SSM.ParametersFile != "" {
		r.cfg.Report(path).Warnf(path,
			"the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
	var names []store.Name
	for _, id := range ids {
		names = append(names, r.parameterName(id))
	}
	if r.findings.Failed() {
		return
	}

	var stored []string
	for i, name := range names {
		if !r.put(ctx, aws, name, &ids[i]) {
			break
		}
		stored = append(stored, name.String())
	}
	switch {
	case r.writeKeys(ids, r.referTo):
		r.notef("The keys are in Parameter Store, as %s. The Secrets only refer to them, and are safe to commit.",
			strings.Join(stored, ", "))
		if r.Output != "" {
			_ = os.Remove(r.Output + journalSuffix) // it holds only addresses
		}
	case len(stored) > 0 && r.Output != "":
		r.report.Errorf(nil, "no Secret refers to %s yet; run the same command again to finish", strings.Join(stored, ", "))
	case len(stored) > 0:
		r.report.Errorf(nil, "no Secret refers to %s; delete what is new there before you run this again",
			strings.Join(stored, ", "))
	}
}

// parameter has its variables as they were written. Each backend's key lies beside the service's own.
func (r *run) parameter(id identity) string {
	if id.backend == 0 {
		return strings.TrimSpace(r.Parameter)
	}
	return fmt.Sprintf("%s-backend-%d", strings.TrimSpace(r.Parameter), id.backend)
}

func (r *run) parameterName(id identity) store.Name {
	name, err := ref.Variables(r.cfg.Variables).In(r.cfg.Namespace).Name(r.parameter(id))
	if err != nil {
		r.report.Errorf(nil, "--ssm: %v", err)
	} else if reservedName.MatchString(name.Path()) {
		r.report.Errorf(nil, `--ssm: AWS keeps names that start with "aws" or "ssm" for itself; choose another`)
	}
	return name
}

func (r *run) referTo(id identity, s *corev1.Secret) krm.Child {
	reference := ref.Prefix + strings.TrimPrefix(r.parameter(id), "/") + "?decode=base64"
	s.StringData = map[string]string{onionkey.KeyFileEntry: reference}
	return s
}

// put reports whether the parameter now holds the identity's key, which may be that of an interrupted run.
func (r *run) put(ctx context.Context, aws awsstore.AWS, name store.Name, id *identity) bool {
	address := string(id.key.Address())
	var err error
	if r.Output != "" {
		err = appendLine(r.Output+journalSuffix, name.String()+" "+address)
	}
	if err == nil {
		value := secret.New(base64.StdEncoding.EncodeToString(id.key.File())) // a parameter holds text
		err = aws.Create(ctx, name, value, "Key of the onion service "+address)
	}
	switch {
	case err == nil:
		return true
	case !errors.Is(err, awsstore.ErrExists):
		r.report.Errorf(nil, "%v", err)
	case r.adopt(ctx, aws, name, id):
		return true
	case r.Backends > 0:
		r.report.Errorf(nil, "%v, and may be a service's only key; to add backends, give the first new one's number "+
			"with --from; for a new address, choose another name", err)
	default:
		r.report.Errorf(nil, "%v, and may be a service's only key; to keep that address, go on using its Secret, "+
			"or give the key to --import; for a new address, choose another name", err)
	}
	return false
}

// adopt takes the key in a parameter if it is ours: this very key, as after a lost reply, or one in the journal.
func (r *run) adopt(ctx context.Context, aws awsstore.AWS, name store.Name, id *identity) bool {
	request := store.Request{Name: name}
	result := aws.Fetch(ctx, []store.Request{request})[request]
	if result.Err != nil {
		r.report.Errorf(nil, "keygen cannot tell whether it stored %s itself: %v", name, result.Err)
	}
	if len(result.Parameters) != 1 || result.Parameters[0].Type != store.SecureString {
		return false
	}
	file, _ := base64.StdEncoding.DecodeString(result.Parameters[0].Value.Reveal())
	key, err := onionkey.Parse(file)
	if err != nil {
		return false
	}
	if isImported := r.Import != "" && id.backend == 0; !isImported && r.isInJournal(name, key.Address()) {
		id.key = key
	}
	return key.Address() == id.key.Address()
}

func (r *run) isInJournal(name store.Name, address onionkey.Address) bool {
	dir, file := filepath.Dir(r.Output), filepath.Base(r.Output)+journalSuffix
	journal, _ := fs.ReadFile(repo.DirFS(dir), file)
	return r.Output != "" && strings.Contains(string(journal), name.String()+" "+string(address))
}
