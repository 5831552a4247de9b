// Package operatortest stands in for the three operators: it
// makes the objects that they make for a parent, with their names, selectors,
// volumes and owner references. testdata has their installations, and an app.
package operatortest

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/precast-krm/precast/internal/onionkey"
)

// Manager is the field manager of both operators: the name of their program.
const Manager = "manager"

//go:embed children/*.yaml
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"json":  toJSON,
	"lower": strings.ToLower,
	"next":  func(i int64) int64 { return i + 1 },
}).ParseFS(files, "children/*.yaml"))

// Secrets returns the Secret of a name in the parent's namespace, or nil.
type Secrets func(name string) *unstructured.Unstructured

// Made is the result of an operator's pass over one parent.
type Made struct {
	// Children include a new key if the parent's does not exist.
	Children []*unstructured.Unstructured
	// Address is what the parent's status.hostname becomes, if it has a key.
	Address string
}

// parent is what the templates read.
type parent struct {
	Kind, Name, Namespace string
	Spec                  map[string]any

	KeySecret, KeyEntry, Address string
	NewKey, Clients              map[string][]byte
}

// Reconcile returns what the operator makes for a parent of any of the four kinds.
func Reconcile(tb testing.TB, object *unstructured.Unstructured, secrets Secrets) Made {
	tb.Helper()
	p := parent{Kind: object.GetKind(), Name: object.GetName(), Namespace: object.GetNamespace()}
	p.Spec, _ = object.Object["spec"].(map[string]any)
	if strings.HasPrefix(p.Kind, "Onion") {
		p.readKey(tb, secrets)
		p.readClients(tb, secrets)
	}
	var text bytes.Buffer
	require.NoError(tb, templates.ExecuteTemplate(&text, strings.ToLower(p.Kind)+".yaml", p))
	children := Parse(tb, text.String())
	for _, child := range children {
		child.SetNamespace(cmp.Or(p.Namespace, "egress-operator-system"))
		owner := metav1.NewControllerRef(object, object.GroupVersionKind())
		if p.Kind == "OnionBalancedService" && (child.GetKind() == "ConfigMap" || child.GetKind() == "RoleBinding") {
			owner.Kind = strings.ToLower(owner.Kind) // as tor-controller misspells it
		}
		child.SetOwnerReferences([]metav1.OwnerReference{*owner})
	}
	return Made{Children: children, Address: p.Address}
}

func (p *parent) readKey(tb testing.TB, secrets Secrets) {
	tb.Helper()
	named, _, _ := unstructured.NestedStringMap(p.Spec, "privateKeySecret")
	p.KeySecret, p.KeyEntry = cmp.Or(named["name"], p.Name+"-tor-secret"), named["key"]
	key := onionkey.Generate()
	if secret := secrets(p.KeySecret); secret == nil {
		p.NewKey = key.Entries()
	} else {
		var err error
		key, err = onionkey.Parse(Entries(tb, secret)[cmp.Or(p.KeyEntry, onionkey.KeyFileEntry)])
		require.NoError(tb, err)
	}
	p.Address = string(key.Address())
}

// readClients skips a client that it cannot find, as the operator does.
func (p *parent) readClients(tb testing.TB, secrets Secrets) {
	tb.Helper()
	p.Clients = map[string][]byte{}
	listed, _, _ := unstructured.NestedSlice(p.Spec, "authorizedClients")
	for i, item := range listed {
		client, _, _ := unstructured.NestedStringMap(map[string]any{"client": item}, "client")
		entries, file := Entries(tb, secrets(client["name"])), fmt.Sprintf("client-%d.auth", i)
		if line, found := entries[cmp.Or(client["key"], onionkey.ClientLineEntry)]; found {
			p.Clients[file] = line
		} else if public, found := entries[onionkey.ClientPublicEntry]; found {
			p.Clients[file] = append([]byte("descriptor:x25519:"), public...)
		}
	}
}

// Entries returns the decoded data of a Secret, which may be nil.
func Entries(tb testing.TB, secret *unstructured.Unstructured) map[string][]byte {
	tb.Helper()
	var typed corev1.Secret
	if secret != nil {
		require.NoError(tb, runtime.DefaultUnstructuredConverter.FromUnstructured(secret.Object, &typed))
	}
	return typed.Data
}

// Parse returns the objects of a YAML stream.
func Parse(tb testing.TB, manifests string) (objects []*unstructured.Unstructured) {
	tb.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(tb, err)
		if object != nil {
			objects = append(objects, object)
		}
	}
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}
