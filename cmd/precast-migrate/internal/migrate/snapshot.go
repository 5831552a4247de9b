package migrate

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/krm"
)

// snapshot is the cluster as it was a moment ago.
type snapshot struct {
	live objects
	// unserved are the kinds whose CRDs are not installed.
	unserved map[schema.GroupKind]bool
}

// snapshot lists each kind once, so its requests do not grow with the number of parents.
func (c *Cluster) snapshot(ctx context.Context) (snapshot, error) {
	lists, errs := make([][]*object, len(listedKinds)), make([]error, len(listedKinds))
	var group errgroup.Group
	group.SetLimit(4)
	for i, k := range listedKinds {
		group.Go(func() error {
			var options metav1.ListOptions
			if k == secretKind {
				options.FieldSelector = "type!=" + helmRecordType // They are large, and many.
			}
			lists[i], errs[i] = c.list(ctx, k, "", options)
			return nil
		})
	}
	_ = group.Wait() // The errors are kept in order, so that the message does not vary.

	s := snapshot{live: objects{}, unserved: map[schema.GroupKind]bool{}}
	for i, k := range listedKinds {
		if s.unserved[k.GroupKind()] = apierrors.IsNotFound(errs[i]); errs[i] != nil && !s.unserved[k.GroupKind()] {
			return snapshot{}, errs[i]
		}
		for _, o := range lists[i] {
			s.live[o.id()] = o
		}
	}
	if s.unserved[secretKind.GroupKind()] {
		return snapshot{}, errors.New(c.Server + " is not a Kubernetes API server; check the kubeconfig")
	}
	return s, c.addCRDs(ctx, s.live)
}

// addCRDs reads the operators' own, since a list of all may be very large.
func (c *Cluster) addCRDs(ctx context.Context, live objects) error {
	for _, k := range customKinds {
		if err := c.addTo(ctx, live, crdKind, k.crd()); err != nil {
			return err
		}
	}
	return nil
}

// addTo reads one more object, if it exists.
func (c *Cluster) addTo(ctx context.Context, live objects, k kind, id krm.ID) error {
	o, err := c.get(ctx, k, id)
	if o != nil {
		live[id] = o
	}
	return err
}

// identity tells one cluster from another, whatever its address.
func (c *Cluster) identity(ctx context.Context) (string, error) {
	system, err := c.get(ctx, namespaceKind, namespaceKind.id("", metav1.NamespaceSystem))
	return system.text("metadata", "uid"), err
}
