apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: precast-private-services
spec:
  # It matches only precast's Deployments, so a fault here stops nothing else.
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: precast}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [UPDATE]
  matchConditions:
    # tor's arguments are "start" and the number of clients, which is 0 for a public service.
    - name: was-private
      expression: |-
        oldObject.metadata.?annotations[?'precast.dev/owner'].orValue('').startsWith('OnionService/') &&
        oldObject.spec.template.spec.containers.exists(c, c.name == 'tor' && c.?args[?1].orValue('0') != '0')
  validations:
    - expression: |-
        object.metadata.?annotations[?'precast.dev/private'].orValue('') == 'false' ||
        !object.spec.template.spec.containers.exists(c, c.name == 'tor' && c.?args[?1].orValue('') == '0')
      reason: Invalid
      message: >-
        this would make a private onion service public; restore its authorizedClients,
        or set the annotation precast.dev/private: "false" on the OnionService
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: precast-private-services
spec:
  policyName: precast-private-services
  validationActions: [Deny]
