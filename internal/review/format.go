package review

import (
	"encoding/json"
	"io"

	"github.com/precast-krm/precast/internal/krm"
)

// Format is a value of --format or --findings.
type Format string

// The formats. Each writer says which it has, with its default first.
const (
	Text     Format = "text"
	Summary  Format = "summary"
	Markdown Format = "markdown"
	JSON     Format = "json"
	GitHub   Format = "github"
	Table    Format = "table"
)

// object is an ID in JSON output.
type object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func objectOf(id krm.ID) object { return object{id.Group, id.Kind, id.Namespace, id.Name} }

func writeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}
