package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

// nextHijack is the state table of [api.HijackLabel]. Once on, it stays on
// without pods: else traffic would go round the gateway whenever that fails.
func nextHijack(wanted, podReady bool, current string) string {
	switch {
	case !wanted:
		return api.HijackOff
	case podReady, current == api.HijackOn:
		return api.HijackOn
	default:
		return api.HijackWaiting
	}
}

// ownsHijack reports whether the writer is among the label's field managers,
// the label being all that it applies to a Service. Until it is, the label is
// lost when the fields of egress-operator's manager are cleared away.
func ownsHijack(service *corev1.Service) bool {
	return slices.ContainsFunc(service.ManagedFields, appliedByWriter)
}

func appliedByWriter(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == writerName && entry.Operation == metav1.ManagedFieldsOperationApply
}
