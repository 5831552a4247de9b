apiVersion: apps/v1
kind: Deployment
metadata:
  name: precast-status
  namespace: precast-system
  labels:
    app.kubernetes.io/name: precast-status
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: precast-status
  template:
    metadata:
      labels:
        app.kubernetes.io/name: precast-status
    spec:
      serviceAccountName: precast-status
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: precast-status
      containers:
        - name: status
          # Built from this checkout. An overlay's `images` names your registry.
          image: precast-status
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
            - --lease-namespace=$(POD_NAMESPACE)
            - --metrics-address=:8080
            - --health-address=:8081
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precast-status
  namespace: precast-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precast-status
