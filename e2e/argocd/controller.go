package main

// The application controller is not run. These functions make the calls that it makes, one at a time.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/argo/diff"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	kubeutil "github.com/argoproj/argo-cd/v3/util/kube"
	"github.com/argoproj/argo-cd/v3/util/lua"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/argoproj/gitops-engine/pkg/health"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/clientcmd"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

// answer reads a call's argument from standard input and writes its result to standard output, both as JSON.
func answer[Request, Result any](call func(context.Context, Request) (Result, error)) error {
	var request Request
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return err
	}
	result, err := call(context.Background(), request)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

type generateRequest struct {
	RepoServer string
	apiclient.ManifestRequest
}

// generate asks a repo-server for an app's manifests.
func generate(ctx context.Context, request generateRequest) (*apiclient.ManifestResponse, error) {
	const timeoutSeconds = 300
	plain := apiclient.TLSConfiguration{DisableTLS: true}
	connection, client, err := apiclient.NewRepoServerClientset(request.RepoServer, timeoutSeconds, plain).
		NewRepoServerClient()
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return client.GenerateManifest(ctx, &request.ManifestRequest)
}

type healthRequest struct {
	// Settings is the data of the ConfigMap argocd-cm.
	Settings map[string]string
	Object   *unstructured.Unstructured
}

// judgeHealth returns nil for a kind that has no health check.
func judgeHealth(ctx context.Context, request healthRequest) (*health.HealthStatus, error) {
	overrides, err := resourceOverrides(ctx, request.Settings)
	if err != nil {
		return nil, err
	}
	return health.GetResourceHealth(request.Object, lua.ResourceHealthOverrides(overrides))
}

func resourceOverrides(ctx context.Context, data map[string]string) (map[string]v1alpha1.ResourceOverride, error) {
	configMap := &corev1.ConfigMap{Data: data, ObjectMeta: metav1.ObjectMeta{
		Name:      common.ArgoCDConfigMapName,
		Namespace: "argocd",
		Labels:    map[string]string{"app.kubernetes.io/part-of": "argocd"},
	}}
	return settings.NewSettingsManager(ctx, fake.NewSimpleClientset(configMap), "argocd").GetResourceOverrides()
}

type syncRequest struct {
	Kubeconfig string
	// ServerSide is the sync option ServerSideApply.
	ServerSide bool
	Targets    []*unstructured.Unstructured
}

// apply applies the targets in order, and returns the message for each.
func apply(ctx context.Context, request syncRequest) ([]string, error) {
	cluster, err := clientcmd.BuildConfigFromFlags("", request.Kubeconfig)
	if err != nil {
		return nil, err
	}
	kubectl := kubeutil.NewKubectl()
	schema, _, err := kubectl.LoadOpenAPISchema(cluster)
	if err != nil {
		return nil, err
	}
	resources, cleanUp, err := kubectl.ManageResources(cluster, schema)
	if err != nil {
		return nil, err
	}
	defer cleanUp()

	const force, validate = false, true
	messages := make([]string, len(request.Targets))
	for i, target := range request.Targets {
		messages[i], err = resources.ApplyResource(
			ctx, target, cmdutil.DryRunNone, force, validate, request.ServerSide, common.ArgoCDSSAManager)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", target.GetKind(), target.GetName(), err)
		}
	}
	return messages, nil
}

type diffRequest struct {
	syncRequest
	// Live holds the cluster's copy of each target.
	Live []*unstructured.Unstructured
}

// drift is an object that Argo CD shows as OutOfSync.
type drift struct {
	Kind, Name    string
	Live, Desired string
}

func findDrift(ctx context.Context, request diffRequest) ([]drift, error) {
	config, err := diffConfig(ctx, request.syncRequest)
	if err != nil {
		return nil, err
	}
	results, err := diff.StateDiffs(request.Live, request.Targets, config)
	if err != nil {
		return nil, err
	}
	var drifts []drift
	for i, result := range results.Diffs {
		if target := request.Targets[i]; result.Modified {
			live, desired := string(result.NormalizedLive), string(result.PredictedLive)
			drifts = append(drifts, drift{target.GetKind(), target.GetName(), live, desired})
		}
	}
	return drifts, nil
}

// diffConfig is that of an app with no ignoreDifferences, under Argo CD's default settings.
func diffConfig(ctx context.Context, request syncRequest) (diff.DiffConfig, error) {
	cluster, err := clientcmd.BuildConfigFromFlags("", request.Kubeconfig)
	if err != nil {
		return nil, err
	}
	_, parser, err := kubeutil.NewKubectl().LoadOpenAPISchema(cluster)
	if err != nil {
		return nil, err
	}
	overrides, err := resourceOverrides(ctx, nil)
	if err != nil {
		return nil, err
	}
	return diff.NewDiffConfigBuilder().
		WithDiffSettings(nil, overrides, false, normalizers.IgnoreNormalizerOpts{}).
		WithTracking(common.LabelKeyAppInstance, string(v1alpha1.TrackingMethodAnnotation)).
		WithNoCache().
		WithGVKParser(parser).
		WithManager(common.ArgoCDSSAManager).
		WithStructuredMergeDiff(request.ServerSide).
		Build()
}
