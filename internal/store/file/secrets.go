package file

import (
	"encoding/base64"
	"errors"
	"slices"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// isSecret reports whether an item stands in for Secrets Manager.
func isSecret(n *yamltree.Node) bool {
	return yamltree.Get(n, "SecretString") != nil || yamltree.Get(n, "SecretBinary") != nil
}

// addSecret takes an item as `aws secretsmanager get-secret-value` prints it.
func (f *File) addSecret(n *yamltree.Node) error {
	name, err := store.ParseSecretName(yamltree.Text(n, "Name"))
	if err != nil {
		return err
	}
	value, err := readSecretValue(n)
	if err != nil {
		return err
	}
	r := record{name: name, line: n.Line, labels: texts(yamltree.Get(n, "VersionStages"))}
	r.Parameter = store.Parameter{Path: name.Path(), Type: store.Secret, Value: value}
	r.Version = yamltree.Text(n, "VersionId")
	if _, err := name.AtVersionID(r.Version); err != nil && r.Version != "" {
		return err
	}
	// An item without staging labels is the current version, unless another item says that it is.
	if r.rank = 2; r.labels == nil {
		r.rank, r.labels = 1, []string{store.CurrentStage}
	}
	r.pinned = !slices.Contains(r.labels, store.CurrentStage)
	if arn := yamltree.Text(n, "ARN"); arn != "" {
		if r.name, err = store.ParseSecretName(arn); err != nil {
			return err
		}
		f.secrets[arn] = append(f.secrets[arn], r)
	}
	f.secrets[r.Path] = append(f.secrets[r.Path], r)
	return nil
}

func readSecretValue(n *yamltree.Node) (secret.Value, error) {
	if yamltree.Get(n, "SecretBinary") == nil {
		return readValue(n, "SecretString")
	}
	if yamltree.Get(n, "SecretString") != nil {
		return secret.Value{}, errors.New("this item has both SecretString and SecretBinary; keep one")
	}
	encoded, err := readValue(n, "SecretBinary")
	if err != nil {
		return secret.Value{}, err
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded.Reveal())
	if err != nil {
		return secret.Value{}, errors.New("this item's SecretBinary is not base64; encode it, or use SecretString")
	}
	return secret.New(string(decoded)), nil
}
