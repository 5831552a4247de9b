apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
      - name: argocd-repo-server
      - name: precast-dev
        image: precast # built from this checkout: name your registry
        imagePullPolicy: IfNotPresent
        command: [/var/run/argocd/argocd-cmp-server]
        env:
        - {name: PRECAST_CONFIG, value: /home/argocd/cmp-server/config/precast.yaml}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: precast-dev, mountPath: /home/argocd/cmp-server/config}
        - {name: precast-dev-tmp, mountPath: /tmp}
      - name: precast-prod
        image: precast # built from this checkout: name your registry
        imagePullPolicy: IfNotPresent
        command: [/var/run/argocd/argocd-cmp-server]
        env:
        - {name: PRECAST_CONFIG, value: /home/argocd/cmp-server/config/precast.yaml}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: precast-prod, mountPath: /home/argocd/cmp-server/config}
        - {name: precast-prod-tmp, mountPath: /tmp}
      volumes:
      - {name: precast-dev, configMap: {name: precast-dev}}
      - {name: precast-dev-tmp, emptyDir: {}}
      - {name: precast-prod, configMap: {name: precast-prod}}
      - {name: precast-prod-tmp, emptyDir: {}}
