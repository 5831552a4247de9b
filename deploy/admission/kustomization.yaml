# kubectl apply --server-side -k deploy/admission
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - preview.yaml
  - private.yaml
  - references.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: precast
