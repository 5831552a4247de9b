package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-krm/precast/api"
	egress "github.com/precast-krm/precast/api/egress/v1"
	legacy "github.com/precast-krm/precast/api/onion/v1alpha1"
	onion "github.com/precast-krm/precast/api/onion/v1alpha2"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
)

// This file is a program that was written against the first release. It uses every name that the release exported,
// with its type, so it stops compiling if one goes or changes. Add to it, but never edit it to make it pass.

func TestReleasedConstantsKeepTheirValues(t *testing.T) {
	for released, current := range map[string]string{
		"precast.dev/owner":               api.OwnerAnnotation,
		"OnionService/site":               api.Owner("OnionService", "site"),
		"app.kubernetes.io/managed-by":    api.ManagedByLabel,
		"precast":                         api.ManagedBy,
		"egress.monzo.com/gateway":        api.GatewayLabel,
		"egress.monzo.com/dns-name":       api.DNSNameAnnotation,
		"egress.monzo.com/hijack-dns":     api.HijackLabel,
		"egress.monzo.com/allowed-":       api.AllowedLabelPrefix,
		"egress.monzo.com/admin-port":     api.AdminPortAnnotation,
		"egress.monzo.com/config-hash":    api.ConfigHashAnnotation,
		"false":                           api.HijackOff,
		"waiting-for-pods":                api.HijackWaiting,
		"true":                            api.HijackOn,
		"egress-operator-system":          api.DefaultGatewayNamespace,
		"precast.dev/onion-address":       api.OnionAddressAnnotation,
		"precast.dev/private":             api.PrivateAnnotation,
		"precast.dev/backends":            api.BackendsAnnotation,
		"-tor-daemon":                     api.OnionDeploymentSuffix,
		"-tor-svc":                        api.OnionServiceSuffix,
		"-tor-secret":                     api.OnionKeySecretSuffix,
		"-tor-metrics-svc":                api.OnionMetricsSuffix,
		"precast.dev/sealed-for":          api.SealedForAnnotation,
		"precast.dev/source-hash":         api.SourceHashAnnotation,
		"precast.dev/directory-keys":      api.DirectoryKeysAnnotation,
		"precast.dev/ignore-references":   api.IgnoreReferencesAnnotation,
		"precast-status":                  api.StatusWriterServiceAccount,
		"precast-system":                  api.DefaultStatusWriterNamespace,
		"ExternalService":                 egress.Kind,
		"egress.monzo.com/v1":             egress.GroupVersion.String(),
		"OnionService":                    onion.Kind,
		"tor.k8s.torproject.org/v1alpha2": onion.GroupVersion.String(),
		"Precast":                         settings.Kind,
		"precast.dev/v1alpha1":            settings.GroupVersion.String(),
	} {
		assert.Equal(t, released, current)
	}
	assert.Equal(t, 47, api.MaxOnionNameLength)
}

// copies compiles only for a type that has the generated methods.
func copies[T any, _ interface {
	*T
	DeepCopy() *T
	DeepCopyInto(*T)
}]() {
}

var (
	_ = []func(*runtime.Scheme) error{egress.AddToScheme, onion.AddToScheme}
	_ = []runtime.Object{
		&egress.ExternalService{}, &egress.ExternalServiceList{}, &onion.OnionService{}, &onion.OnionServiceList{},
	}
	_ = []func(){
		copies[egress.ExternalService], copies[egress.ExternalServiceList], copies[egress.ExternalServiceSpec],
		copies[egress.ExternalServiceStatus], copies[egress.Port],
		copies[onion.OnionService], copies[onion.OnionServiceList], copies[onion.OnionServiceSpec],
		copies[onion.OnionServiceStatus], copies[onion.Rule], copies[onion.Port], copies[onion.Backend],
		copies[onion.ServiceBackend], copies[onion.SecretReference], copies[onion.PodTemplate],
	}
)

// A value of each type that the fields below have.
var (
	text       string
	texts      []string
	yes        bool
	small      int32
	large      int64
	typeMeta   metav1.TypeMeta
	objectMeta metav1.ObjectMeta
	listMeta   metav1.ListMeta
	conditions []metav1.Condition
)

var _ = egress.ExternalServiceList{TypeMeta: typeMeta, ListMeta: listMeta, Items: []egress.ExternalService{{
	TypeMeta: typeMeta, ObjectMeta: objectMeta,
	Spec: egress.ExternalServiceSpec{
		DNSName: text, HijackDNS: yes, IPOverride: texts, ServiceTopologyMode: text,
		Ports:       []egress.Port{{Port: small, Protocol: corev1.ProtocolTCP}},
		MinReplicas: &small, MaxReplicas: &small, TargetCPUUtilizationPercentage: &small,
		Resources:                  &corev1.ResourceRequirements{},
		EnvoyClusterMaxConnections: new(uint32), EnvoyLogLevel: text,
		EnvoyDNSRefreshRateS: large, EnvoyRespectDNSTTL: yes,
		EnvoyJSONAdminAccessLogs: yes, EnvoyJSONClusterAccessLogs: yes,
	},
	Status: egress.ExternalServiceStatus{
		ClusterIP: text, ReadyReplicas: small, HijackDNS: text, ObservedGeneration: large, Conditions: conditions,
	},
}}}

var _ = legacy.OnionService{TypeMeta: typeMeta, ObjectMeta: objectMeta}

var _ = onion.OnionServiceList{TypeMeta: typeMeta, ListMeta: listMeta, Items: []onion.OnionService{{
	TypeMeta: typeMeta, ObjectMeta: objectMeta,
	Spec: onion.OnionServiceSpec{
		Rules: []onion.Rule{{
			Port: onion.Port{Name: text, Number: small},
			Backend: onion.Backend{
				Service:  &onion.ServiceBackend{Name: text, Namespace: text, Port: onion.Port{}},
				Resource: &corev1.TypedLocalObjectReference{},
			},
		}},
		PrivateKeySecret:  onion.SecretReference{Name: text, Key: text},
		AuthorizedClients: []onion.SecretReference{},
		Version:           small, MasterOnionAddress: text, ServiceMonitor: yes, ExtraConfig: text,
		Template: onion.PodTemplate{
			Metadata: objectMeta, Spec: corev1.PodSpec{}, Resources: corev1.ResourceRequirements{},
		},
	},
	Status: onion.OnionServiceStatus{
		Hostname: text, TargetClusterIP: text, ObservedGeneration: large, Conditions: conditions,
	},
}}}

var _ = settings.Precast{TypeMeta: typeMeta, ObjectMeta: objectMeta, Spec: settings.PrecastSpec{
	Namespace: text, Strict: yes,
	StatusWriter: settings.StatusWriter{Enabled: &yes, Namespace: text},
	Onion:        settings.Onion{Image: text},
	Egress: settings.Egress{
		Namespace: text, Image: text, ServiceTopology: yes, PodDisruptionBudgets: yes,
		Tolerations: []corev1.Toleration{}, NodeSelector: map[string]string{},
		TopologySpread: settings.TopologySpread{
			Zone:     &settings.Spread{MaxSkew: &small, TopologyKey: text, WhenUnsatisfiable: corev1.DoNotSchedule},
			Hostname: &settings.Spread{},
		},
	},
	SSM:     settings.SSM{Region: text, LabelSelector: text, ParametersFile: text, Offline: yes, Timeout: text},
	Sealing: settings.Sealing{CertificateFile: text, Certificate: text, Scope: text, Seed: text},
	Patches: []settings.Patch{{Patch: text, Path: text, Target: &settings.Target{
		Group: text, Version: text, Kind: text, Name: text, Namespace: text,
		LabelSelector: text, AnnotationSelector: text,
	}}},
	Limits: &settings.Limits{Parameters: texts, Roles: texts},
}}
