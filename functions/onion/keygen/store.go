package keygen

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

// stored puts the keys into Parameter Store, and returns the Secrets that refer to them.
func (r *run) stored(ctx context.Context, ids []identity) (result Result) {
	names := r.parameterNames(ids)
	aws := awsstore.New(r.cfg.SSM, r.cfg.Progress, func(path *field.Path, format string, args ...any) {
		r.findings.On(r.cfg.Source(path)).Errorf(path, format, args...)
	})
	if path := field.NewPath("spec", "ssm", "parametersFile"); r.cfg.SSM.ParametersFile != "" {
		r.findings.On(r.cfg.Source(path)).Warnf(path,
			"the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
	if r.findings.Failed() || !r.putAll(ctx, aws, names, ids) {
		return Result{}
	}
	for i, id := range ids {
		s := r.keySecret(id)
		reference := ref.Prefix + strings.TrimPrefix(names[i].Path(), "/") + "?decode=base64"
		s.StringData = map[string]string{onionkey.KeyFileEntry: reference}
		result.Manifests = append(result.Manifests, krm.FromChild(s))
		result.Notes = append(result.Notes, fmt.Sprintf(
			"The key is in the parameter %s. The Secret only refers to it, and is safe to commit.", names[i]))
	}
	return result
}

// parameterNames puts each backend's key beside the service's own.
func (r *run) parameterNames(ids []identity) (names []store.Name) {
	for _, id := range ids {
		name, err := store.ParseName(r.Parameter)
		if err == nil && id.backend > 0 {
			name, err = store.ParseName(fmt.Sprintf("%s-backend-%d", r.Parameter, id.backend))
		}
		if err != nil {
			r.report.Errorf(nil, "--ssm: %v", err)
		}
		names = append(names, name)
	}
	return names
}

// putAll reports whether each parameter now holds its key. It stops at the first that does not.
func (r *run) putAll(ctx context.Context, aws awsstore.AWS, names []store.Name, ids []identity) bool {
	var created []string
	for i, name := range names {
		value := secret.New(base64.StdEncoding.EncodeToString(ids[i].key.File())) // a parameter holds text
		switch err := aws.Create(ctx, name, value, "Key of the onion service "+string(ids[i].key.Address())); {
		case err == nil:
			created = append(created, name.String())
		case !errors.Is(err, awsstore.ErrExists) || !holds(ctx, aws, name, value):
			r.reportFailedPut(err, created)
			return false
		}
	}
	return true
}

func (r *run) reportFailedPut(err error, created []string) {
	switch {
	case !errors.Is(err, awsstore.ErrExists):
		r.report.Errorf(nil, "%v", err)
	case r.Backends > 0:
		r.report.Errorf(nil, "%v, and may be a service's only key; to add backends, give the first new one's number "+
			"with --from; for a new address, choose another name", err)
	default:
		r.report.Errorf(nil, "%v, and may be a service's only key; to keep that address, go on using its Secret, "+
			"from Git if the shell has just emptied the file; for a new address, choose another name", err)
	}
	if len(created) > 0 {
		r.report.Errorf(nil, "no Secret refers to the keys that this run has stored; delete %s before you run it again",
			strings.Join(created, ", "))
	}
}

// holds reports whether the parameter has this value, as it does when a request is retried after a lost reply.
func holds(ctx context.Context, aws awsstore.AWS, name store.Name, value secret.Value) bool {
	request := store.Request{Name: name}
	found := aws.Fetch(ctx, []store.Request{request})[request].Parameters
	return len(found) == 1 && found[0].Type == store.SecureString && found[0].Value.Equal(value)
}
