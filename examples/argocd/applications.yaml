apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
  namespace: argocd
spec:
  sourceRepos: [https://git.example.com/shop.git]
  destinations:
  - {name: dev, namespace: shop}
  - {name: prod, namespace: shop}
  # Gateways run in a namespace of their own, and an ExternalService has none.
  - {name: dev, namespace: egress-operator-system}
  - {name: prod, namespace: egress-operator-system}
  clusterResourceWhitelist:
  - {group: egress.monzo.com, kind: ExternalService}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-dev
  namespace: argocd
spec:
  project: shop
  source:
    repoURL: https://git.example.com/shop.git
    path: shop/dev
    plugin:
      name: precast-dev-v1
  destination:
    name: dev
    namespace: shop
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-prod
  namespace: argocd
  annotations:
    # Optional. If it is set, it must cover precast.yaml and the bases too.
    argocd.argoproj.io/manifest-generate-paths: .;../base;../precast.yaml
spec:
  project: shop
  source:
    repoURL: https://git.example.com/shop.git
    path: shop/prod
    plugin:
      name: precast-prod-v1
  destination:
    name: prod
    namespace: shop
