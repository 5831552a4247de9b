apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec:
  ports:
  - {name: http, port: 8080}
  - {name: https, port: 8443}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
    precast.dev/private: "false"
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
  template:
    metadata:
      labels: {team: press}
      annotations: {example.com/scrape: "true"}
    resources:
      requests: {cpu: 100m, memory: 1Gi}
    spec:
      nodeSelector: {example.com/pool: edge}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
        fsGroup: 1001
        seccompProfile: {type: RuntimeDefault}
      volumes:
      - name: scratch
        emptyDir: {}
      containers:
      - name: reader
        image: busybox:1.36
        command: [sleep, infinity]
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tor-run, mountPath: /tor, readOnly: true}
      - name: tor
        imagePullPolicy: Always
        env:
        - {name: TZ, value: UTC}
        livenessProbe: {periodSeconds: 30}
        volumeMounts:
        - {name: scratch, mountPath: /tmp}
