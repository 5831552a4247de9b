apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Naming Argo CD's own container keeps it first, where `kubectl logs` looks.
        - name: argocd-repo-server
        - name: precast
          # Built from this checkout: name your registry.
          image: precast
          imagePullPolicy: IfNotPresent
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: PRECAST_CONFIG, value: /etc/precast/precast.yaml}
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
            - {name: precast-plugin, mountPath: /home/argocd/cmp-server/config}
            - {name: precast-settings, mountPath: /etc/precast}
            - {name: precast-tmp, mountPath: /tmp}
      volumes:
        - name: precast-plugin
          configMap: {name: precast-plugin}
        - name: precast-settings
          # Without it precast fails, but Argo CD's other apps still render.
          configMap: {name: precast-settings, optional: true}
        - name: precast-tmp
          emptyDir: {}
