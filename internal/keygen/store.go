package keygen

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/secret/store/awsstore"
)

// stored puts the key into Parameter Store, and returns the Secret that refers to it.
func (r *run) stored(ctx context.Context, key onionkey.Key) Result {
	name, err := store.ParseName(r.Parameter)
	if err != nil {
		r.report.Errorf(nil, "--ssm: %v", err)
	}
	aws := awsstore.New(r.cfg.SSM, r.cfg.Progress, func(path *field.Path, format string, args ...any) {
		r.findings.On(r.cfg.Source(path)).Errorf(path, format, args...)
	})
	if path := field.NewPath("spec", "ssm", "parametersFile"); r.cfg.SSM.ParametersFile != "" {
		r.findings.On(r.cfg.Source(path)).Warnf(path,
			"the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
	if r.findings.Failed() || !r.put(ctx, aws, name, key) {
		return Result{}
	}
	s := r.keySecret(key)
	reference := ref.Prefix + strings.TrimPrefix(name.Path(), "/") + "?decode=base64"
	s.StringData = map[string]string{onionkey.KeyFileEntry: reference}
	return identityResult(s, key,
		"The key is in the parameter "+name.String()+". The Secret only refers to it, and is safe to commit.")
}

// put reports whether the parameter now holds the key.
func (r *run) put(ctx context.Context, aws awsstore.AWS, name store.Name, key onionkey.Key) bool {
	value := secret.New(base64.StdEncoding.EncodeToString(key.File())) // a parameter holds text
	err := aws.Create(ctx, name, value, "Key of the onion service "+string(key.Address()))
	switch exists := errors.Is(err, awsstore.ErrExists); {
	case err == nil, exists && holds(ctx, aws, name, value):
		return true
	case exists:
		r.report.Errorf(nil, "%v, and may be a service's only key; to keep that address, go on using its Secret, "+
			"from Git if the shell has just emptied the file; for a new address, choose another name", err)
	default:
		r.report.Errorf(nil, "%v", err)
	}
	return false
}

// holds reports whether the parameter has this value, as it does when a request is retried after a lost reply.
func holds(ctx context.Context, aws awsstore.AWS, name store.Name, value secret.Value) bool {
	request := store.Request{Name: name}
	found := aws.Fetch(ctx, []store.Request{request})[request].Parameters
	return len(found) == 1 && found[0].Type == store.SecureString && found[0].Value.Equal(value)
}
