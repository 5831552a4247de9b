package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"

	"github.com/precast-krm/precast/internal/parallel"
)

// fieldManager is the name under which the API server records this program's writes.
const fieldManager = "precast-migrate"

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
	file, _ := loader.RawConfig() // ClientConfig has just read it
	return &Cluster{Context: cmp.Or(contextName, file.CurrentContext), Server: config.Host, client: client}, err
}

func (c *Cluster) String() string { return fmt.Sprintf("%s (context %q)", c.Server, c.Context) }

func (c *Cluster) at(o *object) dynamic.ResourceInterface {
	return c.client.Resource(o.kind().resource()).Namespace(o.GetNamespace())
}

// list reads all namespaces if namespace is empty.
func (c *Cluster) list(ctx context.Context, k kind, namespace string, options metav1.ListOptions) ([]*object, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.client.Resource(k.resource()).Namespace(namespace).List(ctx, options)
	})
	var list []*object
	err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
		list = append(list, &object{*item.(*unstructured.Unstructured)})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", k.resource().Resource, err)
	}
	return list, nil
}

// get returns the latest state of an object, or nil if there is none.
func (c *Cluster) get(ctx context.Context, o *object) (*object, error) {
	found, err := c.at(o).Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", o, err)
	}
	return &object{*found}, nil
}

// snapshot lists each kind once, so its requests do not grow with the number of parents.
// It looks up the shared objects by name, since a list of all CRDs may be very large.
func (c *Cluster) snapshot(ctx context.Context, also []*object) (live objects, unserved map[kind]bool, err error) {
	live, unserved = objects{}, map[kind]bool{}
	for _, k := range listedKinds {
		var options metav1.ListOptions
		if k == secretKind {
			options.FieldSelector = "type!=" + helmRecordType // They are large, and many.
		}
		list, err := c.list(ctx, k, "", options)
		// Whatever has no Secrets is no API server.
		if err != nil && (k == secretKind || !apierrors.IsNotFound(err)) {
			return nil, nil, fmt.Errorf("%w; check the kubeconfig, and that you are an administrator", err)
		}
		unserved[k] = err != nil
		live.add(list...)
	}
	also = append(also, newObject(namespaceKind, gatewayNamespace))
	for _, k := range customKinds {
		also = append(also, newObject(crdKind, k.crd()))
	}
	found, err := parallel.TryMap(also, func(o *object) (*object, error) { return c.get(ctx, o) })
	live.add(found...)
	return live, unserved, err
}

func (c *Cluster) dryRun() []string {
	if c.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// create gives o its UID. It outlasts the moment in which a new CRD is not served yet.
func (c *Cluster) create(ctx context.Context, o *object) error {
	isEarly := func(err error) bool { return apierrors.IsNotFound(err) && !c.DryRun }
	return retry.OnError(wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 10}, isEarly, func() error {
		options := metav1.CreateOptions{FieldManager: fieldManager, DryRun: c.dryRun()}
		created, err := c.at(o).Create(ctx, o.DeepCopy(), options)
		if err == nil {
			o.SetUID(created.GetUID())
		}
		return err
	})
}

// update stores an edit of an object's latest state in one write, so that nobody's write is undone.
func (c *Cluster) update(ctx context.Context, o *object, edit func(*object) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		latest, err := c.at(o).Get(ctx, o.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		if o.GetUID() != "" && o.GetUID() != latest.GetUID() {
			return errors.New("it was replaced by another of that name")
		}
		next := &object{*latest}
		if err := edit(next); err != nil {
			return err
		}
		_, err = c.at(o).Update(ctx, &next.Unstructured, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: c.dryRun()})
		return err
	})
}

// claim applies some fields of a live object. Nobody else's apply then removes them.
func (c *Cluster) claim(ctx context.Context, live, fields *object) error {
	fields.SetUID(live.GetUID()) // so that it is never created
	options := metav1.ApplyOptions{FieldManager: fieldManager, DryRun: c.dryRun()}
	_, err := c.at(live).Apply(ctx, live.GetName(), &fields.Unstructured, options)
	return err
}

// delete never deletes a newer object of the same name, nor a SealedSecret's Secret.
func (c *Cluster) delete(ctx context.Context, o *object) error {
	dependents := metav1.DeletePropagationBackground
	if o.is(sealedKind) {
		dependents = metav1.DeletePropagationOrphan
	}
	err := c.at(o).Delete(ctx, o.GetName(), metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(o.GetUID())), PropagationPolicy: &dependents, DryRun: c.dryRun(),
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
