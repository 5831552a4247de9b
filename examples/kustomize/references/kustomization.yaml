# Teaches kustomize which fields of tor-controller's kinds name other objects, so
# that they follow prefixes and hashes. `precast render` knows this by itself.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
- onionservice.yaml
- tor-kinds.yaml
