package service

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

// route is a rule whose backend has been looked up.
type route struct {
	port    v1alpha2.Port
	backend backend
	// target is what tor connects to: the backend, or the Service that stands in for it.
	target backend
}

// Routes are a service's rules, in their order.
type Routes []route

// ReadRoutes checks an OnionService's rules, and looks their backends up.
func ReadRoutes(r torpod.Reader, rules []v1alpha2.Rule) Routes {
	path := specPath.Child("rules")
	if len(rules) == 0 {
		r.Report.Errorf(path, "there is no rule, so nothing to publish; add one with a port and a backend")
	}
	var routes Routes
	numbers, names := map[int32]int{}, map[string]int{}
	for i, rule := range rules {
		portPath := path.Index(i).Child("port")
		kubecheck.Port(r.Report, portPath.Child("number"), rule.Port.Number)
		if first, repeated := seen(numbers, rule.Port.Number, i); repeated {
			r.Report.Errorf(portPath.Child("number"), "rules[%d] has port %d too, and tor would pick a backend at random; "+
				"keep one rule for each port", first, rule.Port.Number)
		}
		if first, repeated := seen(names, rule.Port.Name, i); repeated {
			r.Report.Errorf(portPath.Child("name"), "rules[%d] has the name %q too; rename one", first, rule.Port.Name)
		} else if rule.Port.Name != "" {
			kubecheck.Label(r.Report, portPath.Child("name"), rule.Port.Name)
		}
		backend := readBackend(r, rule.Backend, path.Index(i).Child("backend"))
		routes = append(routes, route{port: rule.Port, backend: backend, target: backend})
	}
	routes.namePorts(names)
	return routes
}

// seen notes that value is at position i, unless it is unset or was met before.
func seen[T comparable](positions map[T]int, value T, i int) (first int, repeated bool) {
	var unset T
	if first, repeated = positions[value]; !repeated && value != unset {
		positions[value] = i
	}
	return first, repeated
}

// namePorts names the unnamed ports, which a Service demands if it has several.
func (routes Routes) namePorts(taken map[string]int) {
	for i := range routes {
		port := &routes[i].port
		name := fmt.Sprintf("port-%d", port.Number)
		for n := 2; port.Name == "" && len(routes) > 1; n++ {
			if _, repeated := seen(taken, name, i); !repeated {
				port.Name = name
			}
			name = fmt.Sprintf("port-%d-%d", port.Number, n)
		}
	}
}

// dialled returns what tor connects to.
func (r route) dialled() string { return fmt.Sprintf("%s:%d", r.target.host(), r.target.port) }

// Torrc returns the lines that publish the routes.
func (routes Routes) Torrc() (lines []string) {
	for _, r := range routes {
		lines = append(lines, fmt.Sprintf("HiddenServicePort %d %s", r.port.Number, r.dialled()))
	}
	return lines
}

// Ports returns those of tor-controller's Service, whose IP is part of the status. tor listens on none of them.
func (routes Routes) Ports() (ports []corev1.ServicePort) {
	for _, r := range routes {
		ports = append(ports, torpod.TCPPort(r.port.Name, r.port.Number))
	}
	return ports
}
