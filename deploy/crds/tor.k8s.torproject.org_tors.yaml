---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tors.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names:
    kind: Tor
    listKind: TorList
    plural: tors
    shortNames:
    - tor
    singular: tor
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: Tor runs tor as a proxy for other pods.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: TorSpec says which ports tor opens. An empty one is a SOCKS
              proxy.
            properties:
              client:
                description: Client holds the ports through which other pods reach
                  the Tor network.
                properties:
                  dns:
                    description: DNS is the resolver, by default on UDP port 53.
                    properties:
                      address:
                        description: Address lists the IP addresses to listen on,
                          by default 0.0.0.0 and "::".
                        items:
                          type: string
                        type: array
                      enable:
                        description: Enable opens the port.
                        type: boolean
                      flags:
                        description: Flags are tor's flags for a client port, such
                          as IsolateDestAddr.
                        items:
                          type: string
                        type: array
                      policy:
                        description: |-
                          Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                          anyone may. All client ports share one policy.
                        items:
                          type: string
                        type: array
                      port:
                        description: Port replaces the default number, unless it is
                          0.
                        format: int32
                        type: integer
                    type: object
                  httptunnel:
                    description: HTTPTunnel is the HTTP CONNECT proxy, by default
                      on port 8080.
                    properties:
                      address:
                        description: Address lists the IP addresses to listen on,
                          by default 0.0.0.0 and "::".
                        items:
                          type: string
                        type: array
                      enable:
                        description: Enable opens the port.
                        type: boolean
                      flags:
                        description: Flags are tor's flags for a client port, such
                          as IsolateDestAddr.
                        items:
                          type: string
                        type: array
                      policy:
                        description: |-
                          Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                          anyone may. All client ports share one policy.
                        items:
                          type: string
                        type: array
                      port:
                        description: Port replaces the default number, unless it is
                          0.
                        format: int32
                        type: integer
                    type: object
                  natd:
                    description: NATD is the proxy for natd, by default on port 8082.
                    properties:
                      address:
                        description: Address lists the IP addresses to listen on,
                          by default 0.0.0.0 and "::".
                        items:
                          type: string
                        type: array
                      enable:
                        description: Enable opens the port.
                        type: boolean
                      flags:
                        description: Flags are tor's flags for a client port, such
                          as IsolateDestAddr.
                        items:
                          type: string
                        type: array
                      policy:
                        description: |-
                          Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                          anyone may. All client ports share one policy.
                        items:
                          type: string
                        type: array
                      port:
                        description: Port replaces the default number, unless it is
                          0.
                        format: int32
                        type: integer
                    type: object
                  socks:
                    description: |-
                      Socks is the SOCKS proxy, by default on port 9050. Unless its field enable is
                      set, it is on whenever no other client port and no server is.
                    properties:
                      address:
                        description: Address lists the IP addresses to listen on,
                          by default 0.0.0.0 and "::".
                        items:
                          type: string
                        type: array
                      enable:
                        description: Enable opens the port.
                        type: boolean
                      flags:
                        description: Flags are tor's flags for a client port, such
                          as IsolateDestAddr.
                        items:
                          type: string
                        type: array
                      policy:
                        description: |-
                          Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                          anyone may. All client ports share one policy.
                        items:
                          type: string
                        type: array
                      port:
                        description: Port replaces the default number, unless it is
                          0.
                        format: int32
                        type: integer
                    type: object
                  trans:
                    description: Trans is the transparent proxy, by default on port
                      8081.
                    properties:
                      address:
                        description: Address lists the IP addresses to listen on,
                          by default 0.0.0.0 and "::".
                        items:
                          type: string
                        type: array
                      enable:
                        description: Enable opens the port.
                        type: boolean
                      flags:
                        description: Flags are tor's flags for a client port, such
                          as IsolateDestAddr.
                        items:
                          type: string
                        type: array
                      policy:
                        description: |-
                          Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                          anyone may. All client ports share one policy.
                        items:
                          type: string
                        type: array
                      port:
                        description: Port replaces the default number, unless it is
                          0.
                        format: int32
                        type: integer
                    type: object
                  transproxytype:
                    description: 'TransProxyType can only be "default": tor''s other
                      types need privileges or BSD.'
                    type: string
                type: object
              config:
                description: Config is appended to the torrc as it is.
                type: string
              configMapKeyRef:
                description: ConfigMapKeyRef names further torrc files, which tor
                  reads last, in this order.
                items:
                  description: Selects a key from a ConfigMap.
                  properties:
                    key:
                      description: |-
                        The key to select from the ConfigMap's Data field.
                        Keys in the BinaryData field are not currently propagated to container env vars.
                      type: string
                    name:
                      default: ""
                      description: |-
                        Name of the referent.
                        This field is effectively required, but due to backwards compatibility is
                        allowed to be empty. Instances of this type with an empty value here are
                        almost certainly wrong.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    optional:
                      description: Specify whether the ConfigMap or its key must be
                        defined
                      type: boolean
                  required:
                  - key
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              control:
                description: Control is tor's control port, by default 9051.
                properties:
                  address:
                    description: Address lists the IP addresses to listen on, by default
                      0.0.0.0 and "::".
                    items:
                      type: string
                    type: array
                  enable:
                    description: Enable opens the port.
                    type: boolean
                  flags:
                    description: Flags are tor's flags for a client port, such as
                      IsolateDestAddr.
                    items:
                      type: string
                    type: array
                  policy:
                    description: |-
                      Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                      anyone may. All client ports share one policy.
                    items:
                      type: string
                    type: array
                  port:
                    description: Port replaces the default number, unless it is 0.
                    format: int32
                    type: integer
                  secret:
                    description: Secret is in tor-controller's schema. precast refuses
                      it, as it would publish the passwords.
                    items:
                      type: string
                    type: array
                  secretRef:
                    description: |-
                      SecretRef names the Secrets' entries that hold the passwords, in clear text.
                      The default is the entry "control" of "<name>-tor-secret".
                    items:
                      description: SecretKeySelector selects a key of a Secret.
                      properties:
                        key:
                          description: The key of the secret to select from.  Must
                            be a valid secret key.
                          type: string
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        optional:
                          description: Specify whether the Secret or its key must
                            be defined
                          type: boolean
                      required:
                      - key
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                type: object
              extraArgs:
                description: ExtraArgs are appended to tor's command line.
                items:
                  type: string
                type: array
              metrics:
                description: Metrics is the port of tor's Prometheus metrics, by default
                  9035.
                properties:
                  address:
                    description: Address lists the IP addresses to listen on, by default
                      0.0.0.0 and "::".
                    items:
                      type: string
                    type: array
                  enable:
                    description: Enable opens the port.
                    type: boolean
                  flags:
                    description: Flags are tor's flags for a client port, such as
                      IsolateDestAddr.
                    items:
                      type: string
                    type: array
                  policy:
                    description: |-
                      Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                      anyone may. All client ports share one policy.
                    items:
                      type: string
                    type: array
                  port:
                    description: Port replaces the default number, unless it is 0.
                    format: int32
                    type: integer
                type: object
              replicas:
                description: Replicas is the number of pods, by default 1.
                format: int32
                minimum: 0
                type: integer
              server:
                description: Server adds a port, by default 9999, to the Service.
                  It needs an ORPort in Config.
                properties:
                  address:
                    description: Address lists the IP addresses to listen on, by default
                      0.0.0.0 and "::".
                    items:
                      type: string
                    type: array
                  enable:
                    description: Enable opens the port.
                    type: boolean
                  flags:
                    description: Flags are tor's flags for a client port, such as
                      IsolateDestAddr.
                    items:
                      type: string
                    type: array
                  policy:
                    description: |-
                      Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
                      anyone may. All client ports share one policy.
                    items:
                      type: string
                    type: array
                  port:
                    description: Port replaces the default number, unless it is 0.
                    format: int32
                    type: integer
                type: object
              serviceMonitor:
                description: ServiceMonitor adds a Prometheus ServiceMonitor. It needs
                  Metrics.
                type: boolean
              template:
                description: Template is the base of the tor pod.
                properties:
                  metadata:
                    description: Metadata holds the pod's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Resources replaces the tor container's default resources.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                  spec:
                    description: Spec is the pod's spec. A container named "tor" is
                      merged into precast's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: TorStatus is written by precast-status.
            properties:
              conditions:
                description: Conditions follow the kstatus conventions.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              config:
                description: Config is in tor-controller's schema, where it has no
                  meaning.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation that this status describes, or
                  -1 until precast-status has written one.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
