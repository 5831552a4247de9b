# The same as named-plugin/, as values for the argo-cd Helm chart. Create the ConfigMap
# precast-settings beside it, with the cluster's precast.yaml and certificate.
# No app reads a value until that file sets limits.
configs:
  cmp:
    create: true
    plugins:
      precast:
        # An app names this plugin as precast-v1.
        version: v1
        generate:
          command: [precast, render, .]
repoServer:
  extraContainers:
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
      configMap:
        name: argocd-cmp-cm
        items: [{key: precast.yaml, path: plugin.yaml}]
    - name: precast-settings
      # Without it precast fails, but Argo CD's other apps still render.
      configMap: {name: precast-settings, optional: true}
    - name: precast-tmp
      emptyDir: {}
