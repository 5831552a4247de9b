package main

// These answer one question each, for tests that need no cluster.

import (
	"context"
	"encoding/json"
	"os"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/lua"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/argoproj/gitops-engine/pkg/health"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/fake"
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
