---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: externalservices.egress.monzo.com
spec:
  group: egress.monzo.com
  names:
    kind: ExternalService
    listKind: ExternalServiceList
    plural: externalservices
    singular: externalservice
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.dnsName
      name: DNS Name
      type: string
    - jsonPath: .status.clusterIP
      name: Cluster IP
      type: string
    - jsonPath: .status.readyReplicas
      name: Pods
      type: integer
    - jsonPath: .status.hijackDns
      name: Hijack
      type: string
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
    name: v1
    schema:
      openAPIV3Schema:
        description: ExternalService is a host outside the cluster that pods reach
          through a gateway.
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
            description: ExternalServiceSpec describes the outside host and its gateway.
            properties:
              dnsName:
                description: DNSName is the outside host.
                type: string
              envoyClusterMaxConnections:
                description: |-
                  EnvoyClusterMaxConnections limits each pod's connections to each port of
                  the host. Envoy's default is 1024.
                format: int64
                type: integer
              envoyDnsRefreshRateS:
                description: EnvoyDNSRefreshRateS is how often dnsName is resolved,
                  in seconds. Envoy's default is 5.
                format: int64
                type: integer
              envoyJsonAdminAccessLogs:
                description: EnvoyJSONAdminAccessLogs writes the admin port's access
                  log as JSON.
                type: boolean
              envoyJsonClusterAccessLogs:
                description: EnvoyJSONClusterAccessLogs writes the proxied ports'
                  access logs as JSON.
                type: boolean
              envoyLogLevel:
                description: EnvoyLogLevel is one of trace, debug, info, warning,
                  warn, error, critical and off.
                type: string
              envoyRespectDnsTTL:
                description: EnvoyRespectDNSTTL resolves dnsName again when its record
                  expires.
                type: boolean
              hijackDns:
                description: HijackDNS makes cluster DNS answer dnsName with the gateway's
                  address.
                type: boolean
              ipOverride:
                description: IPOverride lists addresses that are preferred to those
                  from DNS.
                items:
                  type: string
                type: array
              maxReplicas:
                description: MaxReplicas is the greatest number of gateway pods, by
                  default 12.
                format: int32
                type: integer
              minReplicas:
                description: MinReplicas is the least number of gateway pods, by default
                  3.
                format: int32
                type: integer
              ports:
                description: Ports are the host's ports that the gateway proxies.
                items:
                  description: Port is one port of the outside host.
                  properties:
                    port:
                      format: int32
                      type: integer
                    protocol:
                      description: Protocol is TCP, the default, or UDP.
                      type: string
                  type: object
                type: array
              resources:
                description: Resources replaces all of the gateway's default resources.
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
              serviceTopologyMode:
                description: |-
                  ServiceTopologyMode is the Service's topology mode, such as Auto or Disabled.
                  The default is Auto if the setting egress.serviceTopology is on, and else none.
                type: string
              targetCPUUtilizationPercentage:
                description: TargetCPUUtilizationPercentage is the autoscaler's target,
                  by default 50.
                format: int32
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: ExternalServiceStatus is written by precast-status.
            properties:
              clusterIP:
                description: ClusterIP is the address of the gateway's Service.
                type: string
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
              hijackDns:
                description: HijackDNS is the value of the Service's egress.monzo.com/hijack-dns
                  label.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation that this status describes, or
                  -1 until precast-status has written one.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of gateway pods that are
                  ready.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
