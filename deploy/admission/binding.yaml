apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: precast-unresolved-references
spec:
  policyName: precast-unresolved-references
  validationActions: [Deny]
