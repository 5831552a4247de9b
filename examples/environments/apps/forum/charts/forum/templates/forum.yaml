apiVersion: apps/v1
kind: Deployment
metadata:
  name: forum
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: {app: forum}
  template:
    metadata:
      labels: {app: forum}
    spec:
      containers:
      - name: forum
        image: registry.example.com/forum:1.0.0
        volumeMounts:
        - {name: config, mountPath: /etc/forum}
      volumes:
      - name: config
        secret: {secretName: forum}
---
apiVersion: v1
kind: Secret
metadata:
  name: forum
  namespace: {{ .Release.Namespace }}
data:
  config.json: {{ dict "smtp" .Values.smtp | toJson | b64enc }}
