{{template "onion" .}}
{{range .Spec.backends}}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: {{$.Name}}-tor-obb-{{next .}}}
spec:
  version: 3
  privateKeySecret: {}
  template: {metadata: {}, resources: {}, spec: {}}
  masterOnionAddress: {{$.Address}}
  rules: {{json $.Spec.template.spec.rules}}
{{end}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{.Name}}-tor-config}
data:
  torfile: |
    SocksPort 0
    ControlPort 127.0.0.1:9051
    MetricsPort 0.0.0.0:9035
    MetricsPortPolicy accept 0.0.0.0/0
{{template "daemon" .}}
      containers:
        - name: onionbalance
          image: example.com/tor-onionbalance-manager
          imagePullPolicy: Always
          args: [-name, {{.Name}}, -namespace, {{.Namespace}}]
          volumeMounts:
            - {name: onionbalance-config, mountPath: /run/onionbalance/}
            - {name: ob-secret, mountPath: /run/onionbalance/key}
        - name: tor
          image: example.com/tor-daemon-manager
          imagePullPolicy: Always
          command: [/usr/local/bin/tor]
          args: [-f, /run/tor/torfile]
          ports: [{name: metrics, containerPort: 9035}]
          volumeMounts:
            - {name: tor-config, mountPath: /run/tor}
            - {name: private-key, mountPath: /run/torkey}
      volumes:
        - {name: onionbalance-config, emptyDir: {}}
        - name: tor-config
          configMap: {name: {{.Name}}-tor-config, items: [{key: torfile, path: torfile}]}
        - name: ob-secret
          secret: {secretName: {{.KeySecret}}}
        - name: private-key
          secret:
            secretName: {{.KeySecret}}
            items: [{key: privateKeyFile, path: private_key}, {key: onionAddress, path: hostname}]
