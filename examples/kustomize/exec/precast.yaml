apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations:
    precast.dev/marker: pass-enable-exec
    config.kubernetes.io/function: |
      exec:
        path: precast
spec:
  ssm:
    parametersFile: parameters.yaml # without this line, precast reads from AWS
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's
    seed: /precast/seal-seed
---
# Without --enable-exec, kustomize skips precast. This patch then finds no marker, and fails the build.
apiVersion: builtin
kind: PatchTransformer
metadata: {name: precast-ran}
patch: "{apiVersion: precast.dev/v1alpha1, kind: Marker, metadata: {name: pass-enable-exec}, $patch: delete}"
