---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: onionbalancedservices.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names:
    kind: OnionBalancedService
    listKind: OnionBalancedServiceList
    plural: onionbalancedservices
    shortNames:
    - onionha
    - oha
    - obs
    singular: onionbalancedservice
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.hostname
      name: Hostname
      type: string
    - jsonPath: .spec.backends
      name: Backends
      type: integer
    - jsonPath: .status.readyBackends
      name: Serving
      type: integer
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
        description: OnionBalancedService publishes Services at one onion address
          through several tors.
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
            description: |-
              OnionBalancedServiceSpec describes the backends, which carry the traffic, and
              the front, which publishes them under the service's address.
            properties:
              backendKeySecrets:
                description: |-
                  BackendKeySecrets names the backends' keys in the same way, in order. The
                  default is "<name>-tor-obb-<number>-tor-secret".
                items:
                  description: |-
                    SecretReference names a Secret in the OnionService's namespace, and
                    optionally one of its entries.
                  properties:
                    key:
                      type: string
                    name:
                      type: string
                  type: object
                type: array
              backends:
                description: Backends is the number of backends. Each is an OnionService
                  with a key of its own.
                format: int32
                maximum: 8
                minimum: 1
                type: integer
              balancerTemplate:
                description: BalancerTemplate is the base of the front's pod.
                properties:
                  balancerResources:
                    description: BalancerResources replaces the onionbalance container's
                      default resources.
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
                  extraConfig:
                    description: ExtraConfig is appended to the torrc of the front's
                      tor as it is.
                    type: string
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
                  spec:
                    description: Spec is the pod's spec. Containers named "onionbalance"
                      and "tor" are merged into precast's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  torResources:
                    description: TorResources replaces the tor container's default
                      resources.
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
                type: object
              privateKeySecret:
                description: |-
                  PrivateKeySecret names the Secret that holds the front's key, by default
                  "<name>-tor-secret". Its key field names the entry with tor's key file, by
                  default "privateKeyFile".
                properties:
                  key:
                    type: string
                  name:
                    type: string
                type: object
              serviceMonitor:
                description: ServiceMonitor adds a Prometheus ServiceMonitor for the
                  front's tor.
                type: boolean
              template:
                description: Template describes every backend.
                properties:
                  spec:
                    description: Spec is each backend's spec. It cannot name a key,
                      clients or a master address.
                    properties:
                      authorizedClients:
                        description: |-
                          AuthorizedClients names the Secrets that hold the public keys of the only
                          clients that may connect. Without it the service is public.
                        items:
                          description: |-
                            SecretReference names a Secret in the OnionService's namespace, and
                            optionally one of its entries.
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                          type: object
                        type: array
                      extraConfig:
                        description: ExtraConfig is appended to the torrc as it is.
                        type: string
                      masterOnionAddress:
                        description: MasterOnionAddress makes this service an Onionbalance
                          backend of that address.
                        type: string
                      privateKeySecret:
                        description: |-
                          PrivateKeySecret names the Secret that holds the service's key, by
                          default "<name>-tor-secret". Its key field names the entry with tor's key
                          file, by default "privateKeyFile".
                        properties:
                          key:
                            type: string
                          name:
                            type: string
                        type: object
                      rules:
                        description: Rules map ports of the onion address to Services.
                        items:
                          description: Rule maps one port of the onion address to
                            a backend.
                          properties:
                            backend:
                              description: Backend receives the port's connections.
                              properties:
                                resource:
                                  description: Resource is in tor-controller's schema,
                                    but has never been supported.
                                  properties:
                                    apiGroup:
                                      description: |-
                                        APIGroup is the group for the resource being referenced.
                                        If APIGroup is not specified, the specified Kind must be in the core API group.
                                        For any other third-party types, APIGroup is required.
                                      type: string
                                    kind:
                                      description: Kind is the type of resource being
                                        referenced
                                      type: string
                                    name:
                                      description: Name is the name of resource being
                                        referenced
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                  x-kubernetes-map-type: atomic
                                service:
                                  description: Service is the Service to forward to.
                                  properties:
                                    name:
                                      type: string
                                    namespace:
                                      description: Namespace is the Service's namespace,
                                        by default the OnionService's.
                                      type: string
                                    port:
                                      description: Port is the Service's port, by
                                        number or by name.
                                      properties:
                                        name:
                                          type: string
                                        number:
                                          format: int32
                                          type: integer
                                      type: object
                                  required:
                                  - name
                                  type: object
                              type: object
                            port:
                              description: Port is the port on the onion address.
                              properties:
                                name:
                                  type: string
                                number:
                                  format: int32
                                  type: integer
                              type: object
                          type: object
                        type: array
                      serviceMonitor:
                        default: false
                        description: ServiceMonitor adds a Prometheus ServiceMonitor
                          for tor's metrics.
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
                            description: Resources replaces the tor container's default
                              resources.
                            properties:
                              claims:
                                description: |-
                                  Claims lists the names of resources, defined in spec.resourceClaims,
                                  that are used by this container.

                                  This field depends on the
                                  DynamicResourceAllocation feature gate.

                                  This field is immutable. It can only be set for containers.
                                items:
                                  description: ResourceClaim references one entry
                                    in PodSpec.ResourceClaims.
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
                            description: Spec is the pod's spec. A container named
                              "tor" is merged into precast's.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      version:
                        default: 3
                        description: Version is the onion service protocol version.
                          tor supports only 3.
                        format: int32
                        type: integer
                    type: object
                type: object
              version:
                default: 3
                description: Version is the onion service protocol version. tor supports
                  only 3.
                format: int32
                type: integer
            required:
            - backends
            type: object
          status:
            default:
              observedGeneration: -1
            description: OnionBalancedServiceStatus is written by precast-status.
            properties:
              backends:
                additionalProperties:
                  description: BackendStatus describes one backend.
                  properties:
                    hostname:
                      description: Hostname is the backend's own onion address.
                      type: string
                    ready:
                      description: Ready says that a pod of the backend serves, even
                        if a rollout is replacing it.
                      type: boolean
                    targetClusterIP:
                      description: TargetClusterIP is that of the backend's OnionService.
                      type: string
                  type: object
                description: Backends describes this service's backends, by the names
                  of their OnionServices.
                type: object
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
              hostname:
                description: Hostname is the onion address.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation that this status describes, or
                  -1 until precast-status has written one.
                format: int64
                type: integer
              readyBackends:
                description: ReadyBackends counts the backends that are ready.
                format: int32
                type: integer
              targetClusterIP:
                description: TargetClusterIP is the cluster IP of "<name>-tor-svc",
                  or 0.0.0.0 without it.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
