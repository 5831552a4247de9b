package onion

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

// serviceAccount is the pod's. It is granted nothing.
func (s *service) serviceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta:                     metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta:                   s.childMeta(accountSuffix),
		AutomountServiceAccountToken: new(false),
	}
}

// role lets the status writer write this one status.
func (s *service) role() *rbacv1.Role {
	return &rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
		ObjectMeta: s.childMeta(roleSuffix),
		Rules: []rbacv1.PolicyRule{{
			APIGroups:     []string{parentKind.Group},
			Resources:     []string{"onionservices/status"},
			ResourceNames: []string{s.Name},
			Verbs:         []string{"patch"},
		}},
	}
}

func (s *service) roleBinding(writerNamespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: s.childMeta(roleSuffix),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: s.Name + roleSuffix},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: api.StatusWriterServiceAccount, Namespace: writerNamespace}},
	}
}
