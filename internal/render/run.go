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

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

// Result is the outcome of a run.
type Result struct {
	// Objects is empty if the run failed, unless it did so only by [Options.AsRender].
	Objects  []*krm.Object
	Findings []krm.Finding
	Failed   bool
	// Config and Facts, which are the run's own, are set even if it failed.
	Config *config.Config
	Facts  []krm.Fact
	// Reads are what the run read from the stores, or would have.
	Reads []krm.Read
	// Families has each parent with its facts, in [krm.Describe] mode.
	Families []krm.Family
	// Looked holds each path that the result of [Paths] depends on, even one at which there was nothing.
	Looked []string
}

// newMerger takes the findings of loading cfg.
func newMerger(cfg *config.Config, findings *krm.Findings) *merger {
	run := &krm.Run{Findings: findings, Kinds: kindsOf(cfg)}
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
	reportNearMisses(m.Index, m.Expanding, m.Findings)
	checkAnnotations(input, m.Kinds, m.Findings)
	m.RenderFindings = m.Findings
	if m.Mode != krm.Render {
		m.RenderFindings = new(krm.Findings)
	}
	objects := m.Merge(ctx)
	described := cfg.AsRender && !m.Findings.Failed()
	m.addRenderFindings(cfg.AsRender)
	if cfg.Namespace != "" {
		objects = parallel.Map(objects, withAssumedNamespace)
	}
	if cfg.Strict {
		m.Findings.PromoteWarnings()
	}
	result := Result{Findings: m.Findings.Sorted(), Failed: m.Findings.Failed(), Config: cfg, Facts: m.Facts}
	if !result.Failed || described {
		result.Objects, result.Families, result.Reads = objects, m.Families, m.Reads
	}
	return result
}

// addRenderFindings drops them if the run only describes, since `precast lock` starts from an unlocked reference.
func (m *merger) addRenderFindings(asRender bool) {
	if m.Mode == krm.Render || m.Mode == krm.Describe && !asRender {
		return
	}
	for _, finding := range m.RenderFindings.Sorted() {
		if m.Mode == krm.Preview {
			finding.Severity, finding.Message = krm.Note, "a render will fail: "+finding.Message
		}
		m.Findings.Add(finding)
	}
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
	isForTools := o.IsLocalConfig() && o.Annotations[krm.AddedLocalConfig] == ""
	if isForTools || isBuiltIn && slices.Contains(withoutNamespace, kind.Kind) {
		return o
	}
	return o.WithNamespace()
}
