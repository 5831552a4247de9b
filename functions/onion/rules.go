package onion

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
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
	numbers, names := map[int32]int{}, map[string]int{}
	for i, rule := range s.Spec.Rules {
		portPath := path.Index(i).Child("port")
		s.checkPortNumber(rule.Port.Number, portPath.Child("number"))
		if first, repeated := seen(numbers, rule.Port.Number, i); repeated {
			s.report.Errorf(portPath.Child("number"),
				"rules[%d] has port %d too, and tor would pick a backend at random; keep one rule for each port", first, rule.Port.Number)
		}
		if first, repeated := seen(names, rule.Port.Name, i); repeated {
			s.report.Errorf(portPath.Child("name"), "rules[%d] has the name %q too; rename one", first, rule.Port.Name)
		} else if rule.Port.Name != "" {
			s.checkLabel(rule.Port.Name, portPath.Child("name"))
		}
		s.routes = append(s.routes, route{rule.Port, s.readBackend(in, rule.Backend, path.Index(i).Child("backend"))})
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
	if len(s.routes) == 1 {
		return
	}
	for i := range s.routes {
		port := &s.routes[i].port
		for n := 1; port.Name == ""; n++ {
			name := fmt.Sprintf("port-%d", port.Number)
			if n > 1 {
				name += fmt.Sprintf("-%d", n)
			}
			if _, repeated := seen(taken, name, i); !repeated {
				port.Name = name
			}
		}
	}
}

func (s *service) checkPortNumber(number int32, path *field.Path) bool {
	valid := len(validation.IsValidPortNum(int(number))) == 0
	if !valid {
		s.report.Errorf(path, "a port from 1 to 65535 is required")
	}
	return valid
}

func (s *service) checkLabel(name string, path *field.Path) bool {
	valid := len(validation.IsDNS1123Label(name)) == 0
	if !valid {
		s.report.Errorf(path, `%q is not a valid name; use 1 to 63 lower-case letters, digits and "-"`, name)
	}
	return valid
}
