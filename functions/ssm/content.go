package ssm

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/splice"
)

// checkContent makes the API server's checks of a Secret, and those of the other kinds.
// Once it is sealed, a failure would show only in the log of the controller or of a pod.
func (s *source) checkContent(all values) {
	s.checkSize(all)
	for _, c := range s.checks {
		if value, present := all[c.Key]; present {
			if err := c.Check([]byte(value.Reveal())); err != nil {
				s.report.Errorf(s.written.Entries[c.Key].Path, "the entry %s %v", c.Key, err)
			}
		}
	}
	s.checkType(all)
}

func (s *source) checkType(all values) {
	if lack := lackForType(s.sealed.Spec.Template.Type, all, s.object.Annotations); lack != "" {
		s.report.Errorf(field.NewPath("type"), "a Secret of this type needs %s; add it, or use the type Opaque", lack)
	}
}

func (s *source) checkSize(all values) {
	size := 0
	for _, value := range all {
		size += value.Len()
	}
	if size > corev1.MaxSecretSize {
		s.report.Errorf(nil, "%v", splice.ErrTooLarge)
	}
}

// pinCheck holds an onion key to the Secret's own pin, since the service may be rendered elsewhere.
func (s *source) pinCheck() []krm.ValueCheck {
	address, err := onionkey.ParseAddress(s.object.Annotations[api.OnionAddressAnnotation])
	if err != nil {
		return nil
	}
	return []krm.ValueCheck{{Key: onionkey.KeyFileEntry, Check: address.CheckKey}}
}

// lackForType returns what the type needs and the Secret lacks, or "".
func lackForType(kind corev1.SecretType, all values, annotations map[string]string) string {
	has := func(key string) bool {
		_, present := all[key]
		return present
	}
	switch {
	case kind == corev1.SecretTypeTLS && !has(corev1.TLSCertKey):
		return "the entry " + corev1.TLSCertKey
	case kind == corev1.SecretTypeTLS && !has(corev1.TLSPrivateKeyKey):
		return "the entry " + corev1.TLSPrivateKeyKey
	case kind == corev1.SecretTypeBasicAuth && !has(corev1.BasicAuthUsernameKey) && !has(corev1.BasicAuthPasswordKey):
		return "the entry username or password"
	case kind == corev1.SecretTypeSSHAuth && all[corev1.SSHAuthPrivateKey].Len() == 0:
		return "a value in the entry " + corev1.SSHAuthPrivateKey
	case kind == corev1.SecretTypeDockerConfigJson && !isJSONObject(all[corev1.DockerConfigJsonKey]):
		return "a JSON object in the entry " + corev1.DockerConfigJsonKey
	case kind == corev1.SecretTypeDockercfg && !isJSONObject(all[corev1.DockerConfigKey]):
		return "a JSON object in the entry " + corev1.DockerConfigKey
	case kind == corev1.SecretTypeServiceAccountToken && annotations[corev1.ServiceAccountNameKey] == "":
		return "the annotation " + corev1.ServiceAccountNameKey
	}
	return ""
}

func isJSONObject(value secret.Value) bool {
	return json.Unmarshal([]byte(value.Reveal()), new(map[string]json.RawMessage)) == nil
}
