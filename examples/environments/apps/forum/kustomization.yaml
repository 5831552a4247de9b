apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml]
helmCharts:
- name: forum # from charts/
  releaseName: forum
  namespace: forum
  valuesInline:
    smtp:
      password: ref+awsssm://{env}/{namespace}/smtp/password
