package status

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// optionalKindInterval is how often the status writer looks for a kind that it cannot list yet.
const optionalKindInterval = 10 * time.Second

// whenListable registers a controller once its kind can be listed. A CRD alone is
// not enough: it may be tor-controller's, and a watch that is forbidden would stop the manager.
func whenListable(mgr manager.Manager, list client.ObjectList, register func(manager.Manager) error) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		listable := func(ctx context.Context) (bool, error) {
			return mgr.GetAPIReader().List(ctx, list, client.Limit(1)) == nil, nil
		}
		if wait.Interrupted(wait.PollUntilContextCancel(ctx, optionalKindInterval, true, listable)) {
			return nil
		}
		return register(mgr)
	}))
}
