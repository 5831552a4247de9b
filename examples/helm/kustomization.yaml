# precast render --enable-helm examples/helm
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
helmCharts:
- name: forum # from charts/
  releaseName: forum
  namespace: forum
