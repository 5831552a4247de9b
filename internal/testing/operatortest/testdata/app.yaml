# What a team wrote for the operators: every kind of parent.
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{name: http, port: 8080}]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, namespace: shop}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]
---
apiVersion: v1
kind: Secret
metadata: {name: alice, namespace: shop}
data: {publicKey: Mzc1VkRINTNUQUhGQTY0TUdZVVNaSUpJMkEzMlEzSjRQTURMNE8yNzIzTjZGWlJUWEpTQQ==}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: intranet, namespace: shop}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]
  authorizedClients: [{name: alice}]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata: {name: store, namespace: shop}
spec:
  backends: 2
  template:
    spec:
      rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata: {name: proxy, namespace: shop}
spec:
  control: {enable: true}
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: billing}
spec: {dnsName: billing.example.com, hijackDns: true, ports: [{port: 443}]}
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: resolver}
spec: {dnsName: resolver.example.com, ports: [{port: 53}, {port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
  annotations: {aws-ssm/aws-param-name: /shop/database, aws-ssm/aws-param-type: SecureString}
---
apiVersion: v1
kind: Secret
metadata:
  name: mail
  namespace: shop
  annotations: {aws-ssm/aws-param-name: /shop/mail, aws-ssm/aws-param-type: Directory, aws-ssm/aws-param-key: default}
