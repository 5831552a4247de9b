apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- # kpt fn render --allow-exec examples/kpt
  apiVersion: kpt.dev/v1
  kind: Kptfile
  metadata:
    name: blog
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'Kptfile'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'Kptfile'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
  pipeline:
    mutators:
    - exec: precast
      configPath: precast.yaml
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: blog
    namespace: blog
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
  spec:
    selector:
      matchLabels:
        app: blog
    template:
      metadata:
        labels:
          app: blog
          egress.monzo.com/allowed-mail: "true"
      spec:
        containers:
        - name: blog
          image: nginxinc/nginx-unprivileged:1.29
          envFrom:
          - secretRef:
              name: database
- apiVersion: v1
  kind: Service
  metadata:
    name: blog
    namespace: blog
    annotations:
      config.kubernetes.io/index: '1'
      config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '2'
      internal.config.kubernetes.io/id: '3'
      config.k8s.io/id: '3'
  spec:
    selector:
      app: blog
    ports:
    - name: http
      port: 80
      targetPort: 8080
- apiVersion: egress.monzo.com/v1
  kind: ExternalService
  metadata:
    name: mail
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'egress.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'egress.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '3'
      internal.config.kubernetes.io/id: '4'
      config.k8s.io/id: '4'
  spec:
    dnsName: smtp.example.com
    ports:
    - port: 587
- apiVersion: tor.k8s.torproject.org/v1alpha2
  kind: OnionService
  metadata:
    name: blog
    namespace: blog
    annotations:
      # The key is already in the cluster. tor serves under no other address.
      precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'onion.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'onion.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '4'
      internal.config.kubernetes.io/id: '5'
      config.k8s.io/id: '5'
  spec:
    rules:
    - port:
        number: 80
      backend:
        service:
          name: blog
          port:
            name: http
- apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    name: precast
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '5'
      internal.config.kubernetes.io/id: '6'
      config.k8s.io/id: '6'
  spec:
    ssm:
      parametersFile: parameters.yaml # without this line, precast reads from AWS
    sealing:
      certificateFile: cert.pem # a demo: replace it with your cluster's
      seed: /precast/seal-seed
- apiVersion: v1
  kind: Secret
  metadata:
    name: database
    namespace: blog
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'secret.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'secret.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '6'
      internal.config.kubernetes.io/id: '7'
      config.k8s.io/id: '7'
  stringData:
    DB_PASSWORD: ref+awsssm://blog/db/password
functionConfig:
  apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    name: precast
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '5'
      internal.config.kubernetes.io/id: '6'
      config.k8s.io/id: '6'
  spec:
    ssm:
      parametersFile: parameters.yaml # without this line, precast reads from AWS
    sealing:
      certificateFile: cert.pem # a demo: replace it with your cluster's
      seed: /precast/seal-seed
