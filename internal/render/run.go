// Package render joins the steps of a run:
//
//	read -> index -> for each kind: expand, mark, patch -> merge
//
// [Paths] does so for paths on disk, and [Transform] for a ResourceList.
package render

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/functions/egress"
	"github.com/precast-krm/precast/functions/onion"
	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
)

// Result is the outcome of a run.
type Result struct {
	// Side is [review.Broken] if the run failed, unless it did so only by [Options.AsRender].
	review.Side

	Findings []krm.Finding
	Failed   bool
	// Reads are what the run read from the stores, or would have.
	Reads []krm.Read
	// Looked holds each path that the result of [Paths] depends on, even one at which there was nothing.
	Looked []string
}

// newMerger takes the findings of loading cfg.
func newMerger(cfg *config.Config, findings *krm.Findings) *merger {
	run := &krm.Run{Findings: findings, Kinds: kindsOf(cfg), ValueChecks: map[krm.ID][]krm.ValueCheck{}}
	if findings.Failed() {
		// Broken settings may have lost their limits, so nothing may be fetched.
		run.Mode = krm.Describe
	}
	return &merger{Run: run, Expanding: run.Kinds, Patches: compilePatches(cfg, findings)}
}

func expand(ctx context.Context, m *merger, cfg *config.Config, input []*krm.Object) Result {
	krm.AssignNamespaces(input, cfg.Namespace, m.Expanding)
	for _, o := range input {
		kustomize.ReadHistory(o)
	}
	m.Index = krm.NewIndex(input, m.Findings)
	reportNearMisses(input, m.Expanding, m.Findings)
	checkAnnotations(input, m.Kinds, m.Findings)
	m.RenderFindings = m.Findings
	if m.Mode != krm.Render {
		m.RenderFindings = new(krm.Findings)
	}
	objects := m.Merge(ctx)
	described := cfg.AsRender && !m.Findings.Failed()
	// A run that only describes drops these, since `precast lock` starts from an unlocked reference.
	if m.Mode == krm.Preview || m.Mode == krm.Describe && cfg.AsRender {
		for _, finding := range m.RenderFindings.Sorted() {
			if m.Mode == krm.Preview {
				finding.Severity, finding.Message = krm.Note, "a render will fail: "+finding.Message
			}
			m.Findings.Add(finding)
		}
	}
	if cfg.Namespace != "" {
		objects = parallel.Map(objects, withAssumedNamespace)
	}
	if cfg.Strict {
		m.Findings.PromoteWarnings()
	}
	result := Result{Findings: m.Findings.Sorted(), Failed: m.Findings.Failed()}
	result.Config, result.Facts = cfg, m.Facts
	if result.Failed && !described {
		result.Fault = review.Broken
	} else {
		result.Objects, result.Families, result.Reads = objects, m.Families, m.Reads
	}
	return result
}

// withoutNamespace has Kubernetes' own cluster-scoped kinds, and the files of kpt and kustomize. As in
// kustomize, any other kind is taken to be namespaced: an API server ignores a namespace that is too much.
var withoutNamespace = strings.Fields(`Kptfile Kustomization Component
	Namespace Node PersistentVolume APIService CertificateSigningRequest ClusterRole ClusterRoleBinding
	ClusterTrustBundle CSIDriver CSINode CustomResourceDefinition DeviceClass FlowSchema IngressClass
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration PriorityClass
	PriorityLevelConfiguration RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// withAssumedNamespace writes into an object the namespace that it was expanded for, or it might be applied elsewhere.
func withAssumedNamespace(o *krm.Object) *krm.Object {
	kind := o.ID.GroupKind
	isBuiltIn := kind.Group == "" || kind.Group == "kpt.dev" || strings.HasSuffix(kind.Group, ".k8s.io")
	if o.IsForTools() || isBuiltIn && slices.Contains(withoutNamespace, kind.Kind) {
		return o
	}
	return o.WithNamespace()
}

// Transform runs the named functions, or all, as a KRM function. If that fails,
// the result's objects are the list's own items.
func Transform(ctx context.Context, list *source.ResourceList, names []string) Result {
	findings := new(krm.Findings)
	keeps := &kpt.Package{Findings: findings}
	fromKustomize := kustomize.Sent(list.Items, list.Config)
	if fromKustomize {
		kustomize.Trace(list.Items, list.Config, findings)
	} else {
		keeps = kpt.NewPackage(list.Items, list.Config, findings)
	}
	cfg := config.Load(config.FromFunctionConfig(list.Config, findings), config.Flags{}, hostSettings(), findings)
	m := newMerger(cfg, findings)
	m.Host, m.InPlace, m.Expanding = keeps, true, kindsOf(cfg, names...)
	result := expand(ctx, m, cfg, list.Items)
	switch {
	case result.Failed:
		result.Objects = list.Items
	case !fromKustomize:
		// kpt is about to lay the files out anew, which moves their lines.
		for i := range result.Findings {
			result.Findings[i].Line = 0
		}
	case list.Config != nil && list.Config.Annotations[markerAnnotation] != "":
		marker := &metav1.PartialObjectMetadata{}
		marker.APIVersion, marker.Kind = settings.GroupVersion.String(), "Marker"
		marker.Name = list.Config.Annotations[markerAnnotation]
		marker.Annotations = map[string]string{host.LocalConfigAnnotation: "true"}
		result.Objects = append(result.Objects, krm.FromChild(marker))
	}
	return result
}

// markerAnnotation, on a function config, names a Marker to add to the output. kustomize skips an exec
// function in silence without --enable-exec, but it fails if the patch that deletes the Marker finds none.
const markerAnnotation = "precast.dev/marker"

type constructor = func(*config.Config) krm.Function

// constructors lists the functions, in the order in which they run. A new one needs only a place here.
var constructors = []constructor{onion.New, egress.New, ssm.New}

// FunctionNames returns the names that `precast fn` takes.
func FunctionNames() []string {
	return krm.Map(constructors, func(construct constructor) string { return construct(new(config.Config)).Name })
}

// kindsOf returns the kinds of the named functions, or of all if none is named.
func kindsOf(cfg *config.Config, names ...string) (kinds krm.Kinds) {
	for _, construct := range constructors {
		if f := construct(cfg); len(names) == 0 || slices.Contains(names, f.Name) {
			kinds = append(kinds, f.Kinds...)
		}
	}
	return kinds
}
