package keygen

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/params"
	"github.com/precast-krm/precast/internal/secret"
)

// stored puts the key into Parameter Store, and returns the Secret that refers to it.
func (r *run) stored(ctx context.Context, key onionkey.Key) Result {
	name, err := params.ParseName(r.Parameter)
	if err != nil {
		r.report.Errorf(nil, "--ssm: %v", err)
	}
	store := r.store()
	if r.findings.Failed() {
		return Result{}
	}

	// A parameter holds text.
	value := secret.New(base64.StdEncoding.EncodeToString(key.File()))
	err = store.Create(ctx, name, value, "Key of the onion service "+string(key.Address()))
	if errors.Is(err, params.ErrExists) && holds(ctx, store, name, value) {
		err = nil
	}
	if errors.Is(err, params.ErrExists) {
		r.report.Errorf(nil, "%v, and may be a service's only key; choose another name", err)
	} else if err != nil {
		r.report.Errorf(nil, "%v", err)
	}
	if err != nil {
		return Result{}
	}

	s := r.keySecret(key)
	s.StringData = map[string]string{onionkey.KeyFileEntry: params.Prefix + strings.TrimPrefix(name.Path(), "/") + "?decode=base64"}
	return identityResult(s, key, "The key is in the parameter "+name.String()+". The Secret only refers to it, and is safe to commit.")
}

// holds reports whether the parameter has this very value, as it does if a
// request was carried out, its reply lost, and the request sent again.
func holds(ctx context.Context, store params.AWS, name params.Name, value secret.Value) bool {
	request := params.Request{Name: name}
	found := store.Fetch(ctx, []params.Request{request})[request].Parameters
	return len(found) == 1 && found[0].Secure && found[0].Value.Equal(value)
}

// store returns Parameter Store as the settings describe it.
func (r *run) store() params.AWS {
	settings := r.cfg.SSM
	if err := params.CheckRegion(settings.Region); err != nil && settings.Region != "" {
		report, path := r.onSetting("region")
		report.Errorf(path, "%v", err)
	}
	timeout, _ := time.ParseDuration(settings.Timeout)
	if timeout <= 0 && settings.Timeout != "" {
		report, path := r.onSetting("timeout")
		report.Errorf(path, "%q is not a length of time; write one such as 45s or 2m", settings.Timeout)
	}
	if settings.ParametersFile != "" {
		report, path := r.onSetting("parametersFile")
		report.Warnf(path, "the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
	return params.AWS{Region: settings.Region, Timeout: timeout}
}

func (r *run) onSetting(name string) (*krm.Report, *field.Path) {
	path := field.NewPath("spec", "ssm", name)
	return r.findings.On(r.cfg.Source(path)), path
}
