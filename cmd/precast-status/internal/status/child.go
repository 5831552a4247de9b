package status

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
)

// findChild returns a cached object if precast rendered it for a parent of the given kind, or else nil.
// One that is being deleted counts as gone, although a finalizer may hold it for long.
func findChild[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, key client.ObjectKey, parentKind string) (*T, error) {
	object, err := find[T, P](ctx, reader, key)
	if object == nil || !renderedFor(P(object), parentKind) || P(object).GetDeletionTimestamp() != nil {
		return nil, err
	}
	return object, nil
}

// renderedFor ignores the parent's name in the mark: an overlay that adds a
// prefix to the output renames parent and children alike, but not the mark.
func renderedFor(child client.Object, parentKind string) bool {
	return child.GetLabels()[api.ManagedByLabel] == api.ManagedBy &&
		strings.HasPrefix(child.GetAnnotations()[api.OwnerAnnotation], api.Owner(parentKind, ""))
}
