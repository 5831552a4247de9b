apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: precast-unresolved-references
spec:
  # This guards against a slip, not an attacker, so a fault here must not stop Secrets being written.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: references-are-not-mere-text
      expression: object.metadata.?annotations[?'precast.dev/ignore-references'].orValue('') != 'true'
  variables:
    # stringData has been merged into data by now. Values are base64, which CEL cannot decode here.
    - name: entries
      expression: dyn(object).?data.orValue({})
    - name: oldEntries
      expression: "oldObject == null ? {} : dyn(oldObject).?data.orValue({})"
    # Wherever a value holds ref+awsssm:// or ref+awssecrets://, its base64 holds one of three forms. A regular
    # expression, contains(), or all six in one expression would exceed CEL's cost limit on a large value.
    - name: parameters
      expression: |-
        variables.entries.filter(name, variables.entries[name] != null && (
          variables.entries[name].indexOf('cmVmK2F3c3NzbTovL') >= 0 ||
          variables.entries[name].indexOf('JlZithd3Nzc206Ly') >= 0 ||
          variables.entries[name].indexOf('yZWYrYXdzc3NtOi8v') >= 0))
    - name: secrets
      expression: |-
        variables.entries.filter(name, variables.entries[name] != null && (
          variables.entries[name].indexOf('cmVmK2F3c3NlY3JldHM6Ly') >= 0 ||
          variables.entries[name].indexOf('JlZithd3NzZWNyZXRzOi8v') >= 0 ||
          variables.entries[name].indexOf('yZWYrYXdzc2VjcmV0czovL') >= 0))
    # An entry that does not change is let through, so that a bad Secret can be repaired.
    - name: unresolved
      expression: |-
        (variables.parameters + variables.secrets.filter(name, !(name in variables.parameters)))
          .filter(name, variables.entries[name] != variables.oldEntries[?name].orValue(''))
  validations:
    - expression: size(variables.unresolved) == 0
      # For any other reason, kubectl apply prints its whole patch, with the Secret's values.
      reason: Invalid
      messageExpression: >-
        'the entry "' + variables.unresolved.min() + '"' +
        (size(variables.unresolved) > 1 ? ' (and ' + string(size(variables.unresolved) - 1) + ' more)' : '') +
        ' holds an unresolved reference; deploy the output of precast, not its input,' +
        ' or if the value is mere text, set the annotation precast.dev/ignore-references: "true"'
      message: an entry holds an unresolved reference; deploy the output of precast, not its input
    - expression: oldObject != null || !object.metadata.?annotations[?'precast.dev/entries-from'].hasValue()
      reason: Invalid
      message: this Secret lacks the entries that precast.dev/entries-from names; deploy the output of precast, not its input
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: precast-unresolved-references
spec:
  policyName: precast-unresolved-references
  validationActions: [Deny]
