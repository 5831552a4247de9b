package krm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID is an object's identity. As in a cluster, the API version is no part of it.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// String returns the ID as messages show it: "Service web/nginx".
func (id ID) String() string {
	switch {
	case id.Name == "":
		return id.Kind
	case id.Namespace == "":
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// MarshalJSON returns the ID as programs read it.
func (id ID) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Group     string `json:"group,omitempty"`
		Kind      string `json:"kind"`
		Namespace string `json:"namespace,omitempty"`
		Name      string `json:"name"`
	}{id.Group, id.Kind, id.Namespace, id.Name})
}

// Compare orders IDs by namespace, kind and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Group, other.Group), cmp.Compare(id.Name, other.Name))
}

// generatedHash ends the name of what kustomize generates.
var generatedHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash returns the name of a Secret or ConfigMap with a star in place of a generator's hash.
func WithoutHash(name string) string { return generatedHash.ReplaceAllLiteralString(name, "-*") }

// FileSafe returns a part of an ID in a form that is safe within a file's name,
// and distinct from any other's even where letter case does not count.
func FileSafe(part string) string {
	const maxLength = 100
	var safe strings.Builder
	for i, c := range []byte(part) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || i > 0 && (c == '-' || c == '.') {
			safe.WriteByte(c)
		} else {
			fmt.Fprintf(&safe, "%%%02x", c)
		}
	}
	if safe.Len() <= maxLength {
		return safe.String()
	}
	return fmt.Sprintf("%.80s~%.8x", safe.String(), sha256.Sum256([]byte(part)))
}
