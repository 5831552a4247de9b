package inventory

import (
	"fmt"
	"path"
)

// Gateway is a way out of the cluster to one host.
type Gateway struct {
	Host  string `json:"host"`
	Ports []Port `json:"ports"`
	// Addresses are preferred to those that DNS gives for Host.
	Addresses []string `json:"addresses,omitempty"`
	// HijacksDNS says that cluster DNS answers Host with the gateway.
	HijacksDNS bool `json:"hijacksDns,omitempty"`
	// Namespaces are those whose labelled pods are admitted. With none listed, all are.
	Namespaces []string `json:"namespaces,omitempty"`
	// Workloads are those in the input whose pods are labelled for the gateway.
	Workloads []Workload `json:"workloads,omitempty"`
}

// Port is a port of an outside host.
type Port struct {
	Number   int32  `json:"port"`
	Protocol string `json:"protocol"`
}

// Workload names an object that makes pods.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String returns the port as in "443/TCP".
func (p Port) String() string { return fmt.Sprintf("%d/%s", p.Number, p.Protocol) }

// String returns the workload as in "Deployment shop/web".
func (w Workload) String() string { return w.Kind + " " + path.Join(w.Namespace, w.Name) }
