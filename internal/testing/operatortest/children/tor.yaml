{{/* Only the SOCKS port and the control port, each on its default number. */}}
{{template "account" .}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{.Name}}-tor-secret}
type: tor.k8s.torproject.org/control-password
data: {control: bWFkZS11cC1wYXNzd29yZA==}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{.Name}}-tor-config}
data:
  torfile: |
    DataDirectory /var/lib/tor/data
    +SocksPort 0.0.0.0:9050
    +SocksPort :::9050
    +SocksPolicy accept 0.0.0.0/0,accept ::/0
    {{- if .Spec.control}}
    +ControlPort 0.0.0.0:9051
    +ControlPort :::9051
    +HashedControlPassword 16:MADEUP
    {{- end}}
---
apiVersion: v1
kind: Service
metadata: {name: {{.Name}}-tor-svc}
spec:
  selector: {{template "selector" .}}
  ports:
    {{- if .Spec.control}}
    - {name: control, port: 9051, targetPort: 9051}
    {{- end}}
    - {name: socks, port: 9050, targetPort: 9050}
{{template "daemon" .}}
      containers:
        - name: tor
          image: example.com/tor-daemon
          imagePullPolicy: Always
          args: [-f, /run/tor/torfile]
          ports:
            {{- if .Spec.control}}
            - {name: control, containerPort: 9051}
            {{- end}}
            - {name: socks, containerPort: 9050}
          volumeMounts:
            - {name: tor-config, mountPath: /run/tor}
            - {name: tor-service, mountPath: /run/tor/service}
            - {name: tor-data, mountPath: /var/lib/tor}
      volumes:
        - name: tor-config
          configMap: {name: {{.Name}}-tor-config, items: [{key: torfile, path: torfile}]}
        - {name: tor-service, emptyDir: {}}
        - {name: tor-data, emptyDir: {}}
