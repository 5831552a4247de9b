{{template "onion" .}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{.Name}}-tor-auth}
type: tor.k8s.torproject.org/authorized-clients-v3
data: {{json .Clients}}
{{template "daemon" .}}
      containers:
        - name: tor
          image: example.com/tor-daemon-manager
          imagePullPolicy: Always
          args: [-name, {{.Name}}, -namespace, {{.Namespace}}]
          ports: [{name: metrics, containerPort: 9035}]
          volumeMounts:
            - {name: private-key, mountPath: /run/tor/service/key, readOnly: true}
            - {name: authorized-clients, mountPath: /run/tor/service/.authorized_clients, readOnly: true}
      volumes:
        - name: private-key
          secret:
            secretName: {{.KeySecret}}
            items:
              - {key: {{or .KeyEntry "privateKeyFile"}}, path: hs_ed25519_secret_key}
              {{- if not .KeyEntry}}
              - {key: publicKeyFile, path: hs_ed25519_public_key}
              - {key: onionAddress, path: hostname}
              {{- end}}
        - name: authorized-clients
          secret: {secretName: {{.Name}}-tor-auth, defaultMode: 256}
