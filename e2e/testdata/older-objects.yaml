# Objects that the operators' CRDs accept, though precast would not render them.
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: old, namespace: default}
spec:
  version: 2
  serviceMonitor: false
  rules:
    - port: {number: 70000}
      backend: {resource: {kind: Bucket, name: files}}
  template:
    spec:
      containers:
        - name: sidecar
          env: [{name: TWICE}, {name: TWICE}]
      resourceClaims:
        - name: gpu
          source: {resourceClaimName: gpu} # no longer a field of a Pod
status:
  hostname: written-by-the-operator.onion
  targetClusterIP: 10.96.0.9
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: old}
spec:
  ports: [{port: 0, protocol: SCTP}]
  minReplicas: 15
  envoyLogLevel: chatty
  envoyClusterMaxConnections: -1
