package keygen

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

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
	r.checkStoreSettings()
	if r.findings.Failed() {
		return Result{}
	}

	// A parameter holds text.
	value := secret.New(base64.StdEncoding.EncodeToString(key.File()))
	err = params.AWS{Region: r.cfg.SSM.Region}.Create(ctx, name, value, "Key of the onion service "+string(key.Address()))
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

func (r *run) checkStoreSettings() {
	settings := field.NewPath("spec", "ssm")
	if region := r.cfg.SSM.Region; region != "" {
		if err := params.CheckRegion(region); err != nil {
			path := settings.Child("region")
			r.findings.On(r.cfg.Source(path)).Errorf(path, "%v", err)
		}
	}
	if r.cfg.SSM.ParametersFile != "" {
		path := settings.Child("parametersFile")
		r.findings.On(r.cfg.Source(path)).Warnf(path, "the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
}
