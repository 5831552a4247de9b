# A hook for Argo CD, and an ordinary Job, whose pod spec cannot change, for Flux.
apiVersion: batch/v1
kind: Job
metadata:
  name: migration
  namespace: STORY-shop
  annotations: {argocd.argoproj.io/hook: PreSync}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: migration
        image: busybox:local
        command: [sh, -c, 'test -n "$PASSWORD"']
        envFrom: [{secretRef: {name: database}}]
