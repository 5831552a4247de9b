package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"

	"github.com/precast-krm/precast/internal/krm"
)

// fieldManager is the name under which the API server records this program's writes.
const fieldManager = "precast-migrate"

const pageSize = 500

// Cluster is the API server that a kubeconfig names.
type Cluster struct {
	Context string `json:"context"`
	Server  string `json:"server"`
	// DryRun has the server check each write, and store none.
	DryRun bool `json:"-"`

	client dynamic.Interface
}

// Connect reads the kubeconfig as kubectl does. Either argument may be empty.
func Connect(kubeconfig, contextName string) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster; set KUBECONFIG, or pass --kubeconfig or --context")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	// Writes go one at a time, so the server sets their pace.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	file, _ := loader.RawConfig() // ClientConfig has just read it
	return &Cluster{Context: cmp.Or(contextName, file.CurrentContext), Server: config.Host, client: client}, nil
}

func (c *Cluster) String() string { return fmt.Sprintf("%s (context %q)", c.Server, c.Context) }

func (c *Cluster) at(k kind, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(k.resource()).Namespace(namespace)
}

// list reads all namespaces if namespace is empty.
func (c *Cluster) list(ctx context.Context, k kind, namespace string, options metav1.ListOptions) ([]*object, error) {
	var list []*object
	for options.Limit = pageSize; ; {
		page, err := c.at(k, namespace).List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", k.resource().Resource, err)
		}
		for _, item := range page.Items {
			list = append(list, &object{item})
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return list, nil
		}
	}
}

// get returns nil if there is no such object.
func (c *Cluster) get(ctx context.Context, k kind, id krm.ID) (*object, error) {
	found, err := c.at(k, id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", id, err)
	}
	return &object{*found}, nil
}

func (c *Cluster) dryRun() []string {
	if c.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

func (c *Cluster) create(ctx context.Context, o *object) (*object, error) {
	options := metav1.CreateOptions{FieldManager: fieldManager, DryRun: c.dryRun()}
	created, err := c.at(o.kind(), o.GetNamespace()).Create(ctx, &o.Unstructured, options)
	if err != nil {
		return nil, err
	}
	return &object{*created}, nil
}

// update stores an edit in one write. If the object has changed since it was
// read, it reads it again and edits that, so that nobody's write is undone.
func (c *Cluster) update(ctx context.Context, o *object, edit func(*object) error) error {
	resource, next := c.at(o.kind(), o.GetNamespace()), o.clone()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if next == nil {
			latest, err := resource.Get(ctx, o.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			if latest.GetUID() != o.GetUID() {
				return errors.New("it was replaced by another of that name")
			}
			next = &object{*latest}
		}
		defer func() { next = nil }()
		if err := edit(next); err != nil {
			return err
		}
		options := metav1.UpdateOptions{FieldManager: fieldManager, DryRun: c.dryRun()}
		_, err := resource.Update(ctx, &next.Unstructured, options)
		return err
	})
}

// trackFields applies no field. That has the server begin to record the managers
// of an object that has none, as one does that is older than server-side apply.
func (c *Cluster) trackFields(ctx context.Context, o *object) (*object, error) {
	empty := fromFields(map[string]any{})
	empty.SetGroupVersionKind(o.GroupVersionKind())
	empty.SetName(o.GetName())
	empty.SetUID(o.GetUID()) // so that it is never created
	options := metav1.ApplyOptions{FieldManager: fieldManager, DryRun: c.dryRun()}
	tracked, err := c.at(o.kind(), o.GetNamespace()).Apply(ctx, o.GetName(), &empty.Unstructured, options)
	if err != nil {
		return nil, err
	}
	return &object{*tracked}, nil
}

// delete never deletes a newer object of the same name.
func (c *Cluster) delete(ctx context.Context, o *object, dependents metav1.DeletionPropagation) error {
	err := c.at(o.kind(), o.GetNamespace()).Delete(ctx, o.GetName(), metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(o.GetUID())), PropagationPolicy: &dependents, DryRun: c.dryRun(),
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
