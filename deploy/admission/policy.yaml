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
    # ref+awsssm:// and ref+awssecrets://, each also with "secret" before it. A prefix's last
    # bits share a digit with the byte that follows, so each has the digits that may come next.
    - name: prefixes
      expression: |-
        {'cmVmK2F3c3NzbTovL': 'wxyz0123456789+/', 'c2VjcmV0cmVmK2F3c3NzbTovL': 'wxyz0123456789+/',
         'cmVmK2F3c3NlY3JldHM6Ly': '89+/', 'c2VjcmV0cmVmK2F3c3NlY3JldHM6Ly': '89+/'}
    # A regular expression would exceed CEL's cost limit on a large value, and the first
    # four digits rule out most entries cheaply. An entry that does not change is let
    # through, so that a bad Secret can be repaired.
    - name: unresolved
      expression: |-
        variables.entries.filter(name,
          variables.entries[name] != null &&
          (variables.entries[name].startsWith('cmVm') || variables.entries[name].startsWith('c2Vj')) &&
          variables.prefixes.exists(prefix,
            variables.entries[name].startsWith(prefix) &&
            variables.prefixes[prefix].contains(variables.entries[name].charAt(size(prefix)))) &&
          variables.entries[name] != variables.oldEntries[?name].orValue(''))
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
