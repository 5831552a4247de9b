apiVersion: v1
kind: Namespace
metadata: {name: STORY-shop}
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: STORY-shop
  annotations: {precast.dev/roll: "true"}
stringData:
  PASSWORD: ref+awsssm://{env}/{namespace}/password
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: STORY-shop}
spec:
  replicas: 2
  progressDeadlineSeconds: 30 # Argo CD starts no other sync while it waits for a rollout
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 21
      containers:
      - name: shop
        image: busybox:local
        command: [sh, -c, 'cd /tmp && printf %s $PASSWORD >index.html && exec httpd -f -p 8080']
        envFrom: [{secretRef: {name: database}}]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
        lifecycle: {preStop: {sleep: {seconds: 20}}} # until kube-proxy has noticed
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: STORY-shop}
spec: {selector: {app: shop}, ports: [{name: http, port: 8080}]}
