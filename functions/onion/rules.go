package onion

import (
	"fmt"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/internal/kubecheck"
)

// route is a rule whose backend has been looked up.
type route struct {
	port    v1alpha2.Port
	backend backend
}

func (s *service) readRules(in *input) {
	path := specPath.Child("rules")
	if len(s.Spec.Rules) == 0 {
		s.report.Errorf(path, "there is no rule, so nothing to publish; add one with a port and a backend")
	}
	numbers, names, backends := map[int32]int{}, map[string]int{}, map[backend]int{}
	for i, rule := range s.Spec.Rules {
		portPath := path.Index(i).Child("port")
		kubecheck.Port(s.report, portPath.Child("number"), rule.Port.Number)
		if first, repeated := seen(numbers, rule.Port.Number, i); repeated {
			s.report.Errorf(portPath.Child("number"), "rules[%d] has port %d too, and tor would pick a backend at random; "+
				"keep one rule for each port", first, rule.Port.Number)
		}
		if first, repeated := seen(names, rule.Port.Name, i); repeated {
			s.report.Errorf(portPath.Child("name"), "rules[%d] has the name %q too; rename one", first, rule.Port.Name)
		} else if rule.Port.Name != "" {
			kubecheck.Label(s.report, portPath.Child("name"), rule.Port.Name)
		}
		target := s.readBackend(in, rule.Backend, path.Index(i).Child("backend"))
		s.routes = append(s.routes, route{rule.Port, target})
		if _, repeated := seen(backends, target, i); !repeated {
			s.backends = append(s.backends, target)
		}
	}
	s.nameRoutes(names)
}

// seen notes that value is at position i, unless it is unset or was met before.
func seen[T comparable](positions map[T]int, value T, i int) (first int, repeated bool) {
	var unset T
	if first, repeated = positions[value]; !repeated && value != unset {
		positions[value] = i
	}
	return first, repeated
}

// nameRoutes names the unnamed ports, which a Service demands if it has several.
func (s *service) nameRoutes(taken map[string]int) {
	for i := range s.routes {
		port := &s.routes[i].port
		name := fmt.Sprintf("port-%d", port.Number)
		for n := 2; port.Name == "" && len(s.routes) > 1; n++ {
			if _, repeated := seen(taken, name, i); !repeated {
				port.Name = name
			}
			name = fmt.Sprintf("port-%d-%d", port.Number, n)
		}
	}
}
