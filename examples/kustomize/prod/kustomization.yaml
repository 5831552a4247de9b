# precast render examples/kustomize/prod
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wiki
namePrefix: prod-
resources:
- ../base
patches:
# The prefix renames the gateway too, and kustomize does not rewrite labels.
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: wiki
    spec:
      template:
        metadata:
          labels:
            egress.monzo.com/allowed-prod-mail: "true"
