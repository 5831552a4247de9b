apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        egress.monzo.com/allowed-{{ .Release.Name }}-mail: "true"
    spec:
      containers:
      - name: forum
        image: nginxinc/nginx-unprivileged:1.29
        envFrom:
        - secretRef:
            name: {{ .Release.Name }}-database
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
  - name: http
    port: 80
    targetPort: 8080
