apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata:
  name: proxy
  namespace: crawl
spec:
  replicas: 2
  client:
    socks: {enable: true, flags: [IsolateDestAddr, IsolateDestPort], policy: [accept 10.0.0.0/8]}
    dns: {enable: true}
    httptunnel: {enable: true, port: 3128}
    natd: {enable: true, address: [127.0.0.1]}
    trans: {enable: true, address: [127.0.0.1]}
  control:
    enable: true
    secretRef:
    - {name: operators, key: alice}
    - {name: operators, key: bob, optional: true}
  metrics: {enable: true, port: 9100}
  serviceMonitor: true
  config: |
    StrictNodes 1
  configMapKeyRef:
  - {name: torrc-parts, key: circuits}
  extraArgs: [--NumEntryGuards, "2"]
