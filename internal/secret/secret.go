// Package secret holds values that must not reach output, messages or logs.
package secret

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
)

// Value is a secret. Formatting it gives a placeholder, and marshalling it
// fails. The zero Value is empty.
type Value struct {
	// A closure, because fmt and debug printers reach unexported fields by
	// reflection, but cannot look inside a function.
	text func() string
}

// New returns a Value that holds a copy of content.
func New[T string | []byte](content T) Value {
	text := string(content)
	return Value{func() string { return text }}
}

// Reveal returns the secret itself, which may be any bytes. Each call is a
// place to review.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return v.text()
}

// Len returns the secret's length in bytes.
func (v Value) Len() int { return len(v.Reveal()) }

// Equal reports whether two secrets are the same.
func (v Value) Equal(other Value) bool {
	return subtle.ConstantTimeCompare([]byte(v.Reveal()), []byte(other.Reveal())) == 1
}

// Format prints a placeholder for every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

var errMarshal = errors.New("a secret value cannot be marshalled")

// MarshalText fails, and so do the YAML and XML encoders that call it.
func (Value) MarshalText() ([]byte, error) { return nil, errMarshal }

// MarshalJSON fails. Kubernetes' converters look for this method alone.
func (Value) MarshalJSON() ([]byte, error) { return nil, errMarshal }
