package review

import (
	"encoding/json"
	"io"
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

func writeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}
