package operatortest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// Parameters are what the Secrets of testdata/app.yaml name, and a seed.
var Parameters = map[string]string{
	"/shop/database":      "the-database-password",
	"/shop/mail/user":     "the-mail-user-name",
	"/shop/mail/password": "the-mail-password",
	Seed:                  strings.Repeat("seed", 8),
}

// ParametersFile returns [Parameters], as the setting ssm.parametersFile takes them.
func ParametersFile() string {
	var file strings.Builder
	for name, value := range Parameters {
		fmt.Fprintf(&file, "- {Name: %s, Type: SecureString, Value: %s}\n", name, value)
	}
	return file.String()
}

// Seed is the parameter for sealing.seed.
const Seed = "/precast/seed"

// Cluster is where the stand-ins work: a real API server, or a fake.
type Cluster struct{ dynamic.Interface }

// Stub returns an object with nothing but its identity.
func Stub(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	o := new(unstructured.Unstructured)
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

// At returns the collection that holds an object.
func (c Cluster) At(o *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	return c.Resource(resource).Namespace(o.GetNamespace())
}

// Get returns the live state of an object, or nil.
func (c Cluster) Get(tb testing.TB, o *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	live, err := c.At(o).Get(tb.Context(), o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(tb, err)
	return live
}

// Operate does for each live object what its operator, if it has one, does on starting.
// It makes the children that are missing. Of those that exist, it resets only a gateway's.
func (c Cluster) Operate(tb testing.TB, objects ...*unstructured.Unstructured) {
	tb.Helper()
	for _, o := range objects {
		switch o.GetKind() {
		case "Secret":
			c.fill(tb, c.Get(tb, o))
		case "OnionService", "OnionBalancedService", "Tor", "ExternalService":
			c.expand(tb, c.Get(tb, o))
		}
	}
}

func (c Cluster) expand(tb testing.TB, parent *unstructured.Unstructured) {
	tb.Helper()
	made := Reconcile(tb, parent, func(name string) *unstructured.Unstructured {
		return c.Get(tb, Stub("v1", "Secret", parent.GetNamespace(), name))
	})
	for _, child := range made.Children {
		if c.Get(tb, child) == nil {
			_, err := c.At(child).Create(tb.Context(), child, metav1.CreateOptions{FieldManager: Manager})
			require.NoError(tb, err)
		} else if parent.GetKind() == "ExternalService" {
			c.reset(tb, child)
		}
		if child.GetKind() == "OnionService" {
			c.Operate(tb, child)
		}
	}
	if made.Address != "" {
		c.writeAddress(tb, parent, made.Address)
	}
}

// writeAddress is the operator for a balanced service. For any other it is the agent
// in the pod, which goes on serving the address that it started with.
func (c Cluster) writeAddress(tb testing.TB, parent *unstructured.Unstructured, address string) {
	tb.Helper()
	manager := Manager
	if parent.GetKind() == "OnionService" {
		served, _, _ := unstructured.NestedString(parent.Object, "status", "hostname")
		manager, address = "tor-local-manager", cmp.Or(served, address)
	}
	parent.Object["status"] = map[string]any{"hostname": address}
	_, err := c.At(parent).UpdateStatus(tb.Context(), parent, metav1.UpdateOptions{FieldManager: manager})
	require.NoError(tb, err)
}

// reset writes a gateway's config and pod template over the live ones.
func (c Cluster) reset(tb testing.TB, child *unstructured.Unstructured) {
	tb.Helper()
	path := map[string][]string{"ConfigMap": {"data"}, "Deployment": {"spec", "template"}}[child.GetKind()]
	if path == nil {
		return
	}
	wanted, _, _ := unstructured.NestedFieldNoCopy(child.Object, path...)
	require.NoError(tb, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := c.Get(tb, child)
		require.NoError(tb, unstructured.SetNestedField(live.Object, wanted, path...))
		_, err := c.At(live).Update(tb.Context(), live, metav1.UpdateOptions{FieldManager: Manager})
		return err
	}))
}

// fill is aws-ssm, for the types that app.yaml has.
func (c Cluster) fill(tb testing.TB, secret *unstructured.Unstructured) {
	tb.Helper()
	wanted := secret.GetAnnotations()["aws-ssm/aws-param-name"]
	data := map[string]any{}
	for name, value := range Parameters {
		if encoded := base64.StdEncoding.EncodeToString([]byte(value)); name == wanted {
			data[secret.GetAnnotations()["aws-ssm/aws-param-type"]] = encoded
		} else if path.Dir(name) == wanted {
			data[path.Base(name)] = encoded
		}
	}
	if len(data) > 0 {
		secret.Object["data"] = data
		_, err := c.At(secret).Update(tb.Context(), secret, metav1.UpdateOptions{FieldManager: "aws-ssm"})
		require.NoError(tb, err)
	}
}
