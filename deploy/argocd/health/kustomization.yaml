# Adds the health checks to argocd-cm. List it under `components` in the
# kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    options: {disableNameSuffixHash: true}
    files:
      - resource.customizations.health.egress.monzo.com_ExternalService=health.lua
      - resource.customizations.health.tor.k8s.torproject.org_OnionService=health.lua
      - resource.customizations.health.tor.k8s.torproject.org_OnionBalancedService=health.lua
      - resource.customizations.health.tor.k8s.torproject.org_Tor=health.lua
