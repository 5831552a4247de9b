package store

import (
	"errors"
	"strings"
)

// CheckPrefix checks a prefix of parameters: a path, or an ARN that ends in one.
func CheckPrefix(prefix string) error {
	if !strings.HasPrefix(prefix, "arn:") {
		_, err := ParsePath(prefix)
		return err
	}
	name, err := ParseName(strings.TrimSuffix(prefix, "/"))
	if name.Selector() != "" {
		return errors.New("a prefix has no version or label; remove it")
	}
	return err
}

// CheckSecretPrefix checks a prefix of secrets: the first levels of a name or of an ARN.
func CheckSecretPrefix(prefix string) error {
	_, err := ParseSecretName(prefix)
	return err
}

// IsUnder reports whether all that r reads lies below a prefix, by whole levels. A prefix without
// a final slash also covers the parameter of its own name. An ARN lies only under an ARN of the
// same account and region: the same path in another account belongs to someone else.
func (r Request) IsUnder(prefix string) bool {
	name := r.Name.owner + r.Name.Path()
	if r.Directory {
		name = r.Name.AsParent()
	}
	return name == prefix || strings.HasPrefix(name, strings.TrimSuffix(prefix, "/")+"/")
}
