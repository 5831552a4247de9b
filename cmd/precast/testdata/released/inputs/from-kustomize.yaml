apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: Deployment,Deployment
      internal.config.kubernetes.io/previousNames: wiki,wiki
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        group: apps
        kind: Deployment
        name: prod-wiki
        namespace: wiki
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: prod-wiki
    namespace: wiki
  spec:
    selector:
      matchLabels:
        app: wiki
    template:
      metadata:
        labels:
          app: wiki
          egress.monzo.com/allowed-prod-mail: "true"
      spec:
        containers:
        - envFrom:
          - secretRef:
              name: database
          image: nginxinc/nginx-unprivileged:1.29
          name: wiki
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: Service,Service
      internal.config.kubernetes.io/previousNames: wiki,wiki
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        kind: Service
        name: prod-wiki
        namespace: wiki
        version: v1
      config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
    name: prod-wiki
    namespace: wiki
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: wiki
- apiVersion: egress.monzo.com/v1
  kind: ExternalService
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: ExternalService,ExternalService
      internal.config.kubernetes.io/previousNames: mail,mail
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        group: egress.monzo.com
        kind: ExternalService
        name: prod-mail
        namespace: wiki
        version: v1
      config.kubernetes.io/index: '2'
      internal.config.kubernetes.io/index: '2'
      internal.config.kubernetes.io/annotations-migration-resource-id: '2'
      internal.config.kubernetes.io/id: '3'
      config.k8s.io/id: '3'
    name: prod-mail
    namespace: wiki
  spec:
    dnsName: smtp.example.com
    ports:
    - port: 587
- apiVersion: tor.k8s.torproject.org/v1alpha2
  kind: OnionService
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: OnionService,OnionService
      internal.config.kubernetes.io/previousNames: wiki,wiki
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        group: tor.k8s.torproject.org
        kind: OnionService
        name: prod-wiki
        namespace: wiki
        version: v1alpha2
      precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
      config.kubernetes.io/index: '3'
      internal.config.kubernetes.io/index: '3'
      internal.config.kubernetes.io/annotations-migration-resource-id: '3'
      internal.config.kubernetes.io/id: '4'
      config.k8s.io/id: '4'
    name: prod-wiki
    namespace: wiki
  spec:
    authorizedClients:
    - name: editor
    rules:
    - backend:
        service:
          name: wiki
          port:
            name: http
      port:
        number: 80
- apiVersion: v1
  kind: Secret
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: Secret,Secret
      internal.config.kubernetes.io/previousNames: database,database
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        kind: Secret
        name: prod-database
        namespace: wiki
        version: v1
      config.kubernetes.io/index: '4'
      internal.config.kubernetes.io/index: '4'
      internal.config.kubernetes.io/annotations-migration-resource-id: '4'
      internal.config.kubernetes.io/id: '5'
      config.k8s.io/id: '5'
    name: prod-database
    namespace: wiki
  stringData:
    DB_PASSWORD: ref+awsssm://wiki/db/password
- apiVersion: v1
  data:
    publicKey: |
      VEJUWTNZWFVLVzZPVjNRNU1RTU1DNUxIMk82NlBFV0xQUUVRSlZXM09UWklZVUg0T0VTQQ
      ==
  kind: Secret
  metadata:
    annotations:
      internal.config.kubernetes.io/generatorBehavior: unspecified
      internal.config.kubernetes.io/needsHashSuffix: enabled
      internal.config.kubernetes.io/prefixes: prod-
      internal.config.kubernetes.io/previousKinds: Secret,Secret
      internal.config.kubernetes.io/previousNames: editor,editor
      internal.config.kubernetes.io/previousNamespaces: default,wiki
      kustomize.config.k8s.io/id: |
        kind: Secret
        name: prod-editor
        namespace: wiki
        version: v1
      config.kubernetes.io/index: '5'
      internal.config.kubernetes.io/index: '5'
      internal.config.kubernetes.io/annotations-migration-resource-id: '5'
      internal.config.kubernetes.io/id: '6'
      config.k8s.io/id: '6'
    name: prod-editor
    namespace: wiki
  type: Opaque
functionConfig:
  apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: precast
      config.kubernetes.io/local-config: 'true'
    name: precast
  spec:
    sealing:
      certificateFile: cert.pem
      seed: /precast/seal-seed
    ssm:
      parametersFile: parameters.yaml
