// Package inventory holds the facts that functions report about a parent: what
// it reads, serves and reaches. They need no AWS access, and hold no secret value.
//
// `precast list --format json` prints these types, so their JSON names never change.
package inventory

import (
	"fmt"
	"strings"
)

// Facts describe one parent. Each field is empty unless it applies.
type Facts struct {
	Parameters []Parameter
	Sealing    *Sealing
	Onion      *Onion
	Proxy      *Proxy
	Gateway    *Gateway
}

// Sealing says that a parent's values reach the cluster encrypted.
type Sealing struct {
	// Secret is the name under which workloads find the values.
	Secret string
	// Scope says under which names the ciphertext opens.
	Scope string
}

// Join returns a list of facts as people read it.
func Join[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
