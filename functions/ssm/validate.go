package ssm

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/splice"
)

var (
	namePath      = field.NewPath("metadata", "name")
	namespacePath = field.NewPath("metadata", "namespace")
)

// checkMetadata checks that the ciphertext can be bound to a final identity.
func (s *source) checkMetadata(scope seal.Scope) {
	id := s.object.ID
	switch {
	case len(validation.IsDNS1123Subdomain(id.Name)) > 0:
		s.report.Errorf(namePath, "%q cannot name a Secret; use at most 253 lower-case letters, digits, - and .", id.Name)
	case s.object.PendingHash:
		s.report.Errorf(namePath, "kustomize will add a hash to this name after it is sealed, and workloads would not "+
			"find it; build with `precast render`, or set disableNameSuffixHash: true")
	}
	if id.Namespace == "" && scope != seal.ClusterWide {
		s.report.Errorf(namespacePath, "sealing in the scope %s needs a namespace; "+
			"set one here, in the settings, with --namespace or in the kustomization, "+
			"where a Helm chart's Secret needs a patch that adds /metadata/namespace", scope)
	}
	s.readChoice(seal.ClusterWide.Annotation(), "true", "false")
	s.readChoice(seal.NamespaceWide.Annotation(), "true", "false")
	s.readChoice(api.IgnoreReferencesAnnotation, "true", "false")
	s.readChoice(api.SealAnnotation, "true", "false")
}

// checkContent makes the API server's checks of a Secret, and those of the other kinds.
// Once it is sealed, a failure would show only in the log of the controller or of a pod.
func (r *run) checkContent(s *source, all values) {
	s.checkSize(all)
	checks := slices.Clone(r.ValueChecks[s.object.ID])
	// The Secret's own pin counts too, since its onion service may be rendered elsewhere.
	if address, err := onionkey.ParseAddress(s.object.Annotations[api.OnionAddressAnnotation]); err == nil {
		checks = append(checks, krm.ValueCheck{Key: onionkey.KeyFileEntry, Check: address.CheckKey})
	}
	for _, c := range checks {
		if value, present := all[c.Key]; present {
			if err := c.Check([]byte(value.Reveal())); err != nil {
				s.report.Errorf(s.written.Entries[c.Key].Path, "the entry %s %v", c.Key, err)
			}
		}
	}
	if !isTLSPair(all[corev1.TLSCertKey].Reveal(), all[corev1.TLSPrivateKeyKey].Reveal()) {
		s.report.Errorf(s.written.Entries[corev1.TLSPrivateKeyKey].Path, "%s is not the key of the first certificate in "+
			"%s; store the two PEM files of one renewal, or if they are stored as base64, add decode=base64",
			corev1.TLSPrivateKeyKey, corev1.TLSCertKey)
	}
	s.checkType(all)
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

// checkSealedSize allows for some 400 to 800 bytes that sealing adds to each entry.
func (s *source) checkSealedSize() {
	const etcdLimit = 1536 << 10
	manifest, _ := json.Marshal(s.sealed) // it holds only text
	switch {
	case len(manifest) > etcdLimit:
		s.report.Errorf(nil, "its SealedSecret comes to more than 1.5 MiB, which is all that etcd stores; split it")
	case len(manifest) > apivalidation.TotalAnnotationSizeLimitB:
		s.report.Notef(nil, "its SealedSecret comes to more than 256 KiB, which a client-side apply refuses; use Flux, "+
			"kubectl apply --server-side, or Argo CD's sync option ServerSideApply=true")
	}
}

// pemPattern matches the start of a PEM file, also in base64.
var pemPattern = regexp.MustCompile(`-----BEGIN |^LS0tLS1CRUdJTi`)

// isTLSPair gives the benefit of the doubt to placeholders, encrypted keys, and algorithms that Go does not know.
func isTLSPair(certificate, key string) bool {
	isPEM := pemPattern.MatchString(certificate) || pemPattern.MatchString(key)
	if !isPEM || certificate == "" || key == "" || strings.Contains(key, "ENCRYPTED") {
		return true
	}
	if block, _ := pem.Decode([]byte(certificate)); block != nil && block.Type == "CERTIFICATE" {
		if leaf, err := x509.ParseCertificate(block.Bytes); err != nil || leaf.PublicKey == nil {
			return true
		}
	}
	_, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	return err == nil
}

// checkType reports what the Secret's type needs and the Secret lacks.
func (s *source) checkType(all values) {
	has := sets.KeySet(all).HasAny
	isObject := func(key string) bool {
		return json.Unmarshal([]byte(all[key].Reveal()), new(map[string]json.RawMessage)) == nil
	}
	kind, lack := s.sealed.Spec.Template.Type, ""
	switch {
	case kind == corev1.SecretTypeTLS && !has(corev1.TLSCertKey):
		lack = "the entry " + corev1.TLSCertKey
	case kind == corev1.SecretTypeTLS && !has(corev1.TLSPrivateKeyKey):
		lack = "the entry " + corev1.TLSPrivateKeyKey
	case kind == corev1.SecretTypeBasicAuth && !has(corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey):
		lack = "the entry username or password"
	case kind == corev1.SecretTypeSSHAuth && all[corev1.SSHAuthPrivateKey].Len() == 0:
		lack = "a value in the entry " + corev1.SSHAuthPrivateKey
	case kind == corev1.SecretTypeDockerConfigJson && !isObject(corev1.DockerConfigJsonKey):
		lack = "a JSON object in the entry " + corev1.DockerConfigJsonKey
	case kind == corev1.SecretTypeDockercfg && !isObject(corev1.DockerConfigKey):
		lack = "a JSON object in the entry " + corev1.DockerConfigKey
	case kind == corev1.SecretTypeServiceAccountToken && s.object.Annotations[corev1.ServiceAccountNameKey] == "":
		lack = "the annotation " + corev1.ServiceAccountNameKey
	default:
		return
	}
	s.report.Errorf(field.NewPath("type"), "a Secret of this type needs %s; add it, or use the type Opaque", lack)
}

// checkUnsealed is for a Secret that passes through as it is.
func (r *run) checkUnsealed(s *source) {
	isUndecided := r.cfg.Sealing.PlainSecrets == "" && s.object.Annotations[api.SealAnnotation] != "false"
	switch {
	case s.written.NamesParameters:
		s.report.Errorf(nil, "this names parameters but is encrypted with SOPS, so nothing would resolve them; "+
			"move them to a Secret of their own, %s", mereTextCure)
	case s.written.Exposed && r.cfg.Sealing.PlainSecrets == seal.RefusePlain:
		s.report.Errorf(nil, "sealing.plainSecrets refuses a Secret whose values would be printed; "+
			`replace them with references, or set the annotation %s: "true"`, api.SealAnnotation)
	case s.written.Exposed && r.cfg.ToFolder && isUndecided:
		r.RenderFindings.On(s.object).Errorf(nil, "this Secret's values would be written in the clear, into a folder "+
			`that is made to be committed; set sealing.plainSecrets: seal, or the annotation %s: "true", `+
			`or "false" if they are no secret`, api.SealAnnotation)
	case s.object.Annotations[api.RollAnnotation] == "true":
		s.report.Errorf(rollPath, "this has no effect unless precast seals the Secret; "+
			`set the annotation %s: "true", or remove this`, api.SealAnnotation)
	}
}

// checkRenamed reports the SealedSecrets of an earlier render that have since
// been moved out of their scope. Those of this run's sources are replaced or
// pruned, so they do not count.
func (r *run) checkRenamed(sources []*source) {
	remade := sets.New(krm.Map(sources, func(s *source) krm.ID { return s.object.ID })...)
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		kind, owner, _ := o.Owner()
		id := func(name string) krm.ID {
			return krm.ID{GroupKind: krm.SecretKind, Namespace: o.ID.Namespace, Name: name}
		}
		isRemade := kind == krm.SecretKind.Kind && remade.HasAny(id(owner), id(o.ID.Name))
		sealedFor := o.Annotations[api.SealedForAnnotation]
		sealedNamespace, _, _ := strings.Cut(sealedFor, "/")
		// An object without a namespace may yet be applied to the right one.
		opensAs := seal.ScopeOf(o.Annotations, seal.Strict).Target(cmp.Or(o.ID.Namespace, sealedNamespace), o.ID.Name)
		if sealedFor != "" && sealedFor != opensAs && !isRemade && !o.IsLocalConfig() {
			r.Findings.On(o).Errorf(annotationsPath.Key(api.SealedForAnnotation), "this was sealed for %s and would be "+
				"opened as %s, which no cluster can do; seal after the last renaming, as `precast render` does, "+
				"or undo the change", sealedFor, opensAs)
		}
	}
}
