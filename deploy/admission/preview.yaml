apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: precast-preview
spec:
  matchConstraints:
    objectSelector:
      matchLabels:
        precast.dev/preview: "true"
    resourceRules:
      - apiGroups: [bitnami.com]
        apiVersions: ["*"]
        resources: [sealedsecrets]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
  validations:
    # The selector also matches the old object of an update, which a real render must be able to replace.
    - expression: object.metadata.?labels[?'precast.dev/preview'].orValue('') != 'true'
      reason: Invalid
      message: this is a preview, with placeholders for its values; deploy what precast renders without --preview
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: precast-preview
spec:
  policyName: precast-preview
  validationActions: [Deny]
