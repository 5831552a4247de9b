package specgen

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	onionv1 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// App generates the objects of an app: parents of all three kinds, and what
// they refer to. Its references are to the quickstart's parameters.
func App() *rapid.Generator[[]runtime.Object] {
	return rapid.Custom(func(t *rapid.T) []runtime.Object {
		var objects []runtime.Object
		for _, service := range ExternalServices(0, 2).Draw(t, "gateways") {
			objects = append(objects, service)
		}
		for _, metadata := range rapid.SliceOfNDistinct(objectMeta(), 1, 3, identity).Draw(t, "sites") {
			objects = append(objects, drawOnionService(t, metadata)...)
		}
		for _, metadata := range rapid.SliceOfNDistinct(objectMeta(), 0, 2, identity).Draw(t, "secrets") {
			objects = append(objects, drawSecret(t, metadata))
		}
		return objects
	})
}

func identity(metadata metav1.ObjectMeta) string { return metadata.Namespace + "/" + metadata.Name }

// objectMeta favours text that YAML 1.1 would read as something else.
func objectMeta() *rapid.Generator[metav1.ObjectMeta] {
	lookalike := rapid.SampledFrom([]string{"no", "on", "1e3", "012", "null", "0x1f"})
	anyText := rapid.OneOf(lookalike, rapid.SampledFrom([]string{"12:30", "~", " a\n\tb\n", "a: b"}),
		rapid.StringN(0, 20, -1))
	return rapid.Custom(func(t *rapid.T) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name: rapid.OneOf(rapid.SampledFrom([]string{"no", "on"}), rapid.StringMatching(`[a-z][a-z0-9]{0,8}`)).
				Draw(t, "name"),
			Namespace: rapid.SampledFrom([]string{"shop", "012", "off"}).Draw(t, "namespace"),
			Labels: rapid.MapOfN(rapid.OneOf(lookalike, labelKey()), rapid.OneOf(lookalike, labelValue()), 0, 2).
				Draw(t, "labels"),
			Annotations: rapid.MapOfN(labelKey(), anyText, 0, 2).Draw(t, "annotations"),
		}
	})
}

// drawOnionService returns an OnionService and its backend.
func drawOnionService(t *rapid.T, metadata metav1.ObjectMeta) []runtime.Object {
	backend := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: metadata.Name, Namespace: metadata.Namespace},
	}
	site := &onionv1.OnionService{
		TypeMeta:   metav1.TypeMeta{APIVersion: onionv1.GroupVersion.String(), Kind: onionv1.Kind},
		ObjectMeta: metadata,
		Spec: onionv1.OnionServiceSpec{
			ServiceMonitor: rapid.Bool().Draw(t, "serviceMonitor"),
			ExtraConfig: rapid.SampledFrom([]string{"", "HiddenServiceMaxStreams 40", "  # café \t\n\n"}).
				Draw(t, "extraConfig"),
		},
	}
	for _, number := range rapid.SliceOfNDistinct(rapid.Int32Range(1, 65535), 1, 3, rapid.ID).Draw(t, "ports") {
		name := fmt.Sprintf("p%d", number)
		backend.Spec.Ports = append(backend.Spec.Ports, corev1.ServicePort{Name: name, Port: number})
		port := rapid.SampledFrom([]onionv1.Port{{Name: name}, {Number: number}}).Draw(t, "backendPort")
		site.Spec.Rules = append(site.Spec.Rules, onionv1.Rule{
			Port:    onionv1.Port{Number: number},
			Backend: onionv1.Backend{Service: &onionv1.ServiceBackend{Name: backend.Name, Port: port}},
		})
	}
	for i := range rapid.IntRange(0, 2).Draw(t, "clients") {
		site.Spec.AuthorizedClients = append(site.Spec.AuthorizedClients,
			onionv1.SecretReference{Name: fmt.Sprintf("client-%d", i)})
	}
	return []runtime.Object{backend, site}
}

func drawSecret(t *rapid.T, metadata metav1.ObjectMeta) runtime.Object {
	references := rapid.SampledFrom([]string{
		"ref+awsssm://shop/db/password", "ref+awsssm://shop/db#/host",
		"tcp://ref+awsssm://shop/db/host+:5432",
	})
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metadata,
		StringData: rapid.MapOfN(rapid.SampledFrom([]string{"a", "no", "012", ".env"}), references, 1, 3).
			Draw(t, "references"),
		Data: rapid.MapOfN(rapid.Just("literal"), rapid.SliceOfN(rapid.Byte(), 1, 8), 0, 1).Draw(t, "literals"),
	}
}
