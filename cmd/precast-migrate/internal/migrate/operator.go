package migrate

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/api"
)

// operator is one of the three programs that precast replaces.
type operator struct {
	name string
	// parents are the kinds that it expands.
	parents []kind
	// harm is what it does if it runs beside precast's output.
	harm string
}

var (
	torController = &operator{
		name: "tor-controller", parents: []kind{balancedKind, onionKind, torKind},
		harm: "resets each Deployment that it owns, and makes a new identity for a missing key",
	}
	egressOperator = &operator{
		name: "egress-operator", parents: []kind{gatewayKind},
		harm: "resets every gateway, whoever owns it",
	}
	awsSSM = &operator{
		name: "aws-ssm", parents: []kind{secretKind},
		harm: "writes to each Secret while Sealed Secrets takes it over",
	}
	operators = []*operator{torController, egressOperator, awsSSM}
)

// Gone takes the place of a Deployment's name to say that an operator no longer runs anywhere.
const Gone = "none"

// Scope says which operators a command is about. The zero value means all that can be found.
type Scope struct {
	// Only names the operators to move.
	Only []string
	// Deployments gives an operator's Deployment as NAMESPACE/NAME, or as [Gone].
	Deployments map[string]string
}

// Check reports a name that is not an operator's.
func (s Scope) Check() error {
	names := slices.Clone(s.Only)
	for name, deployment := range s.Deployments {
		if names = append(names, name); deployment != Gone && strings.Count(deployment, "/") != 1 {
			return fmt.Errorf("--operator: write %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s", name, Gone)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(operators, func(op *operator) bool { return op.name == name }) {
			return fmt.Errorf("%q is not an operator; use tor-controller, egress-operator or aws-ssm", name)
		}
	}
	return nil
}

func (s Scope) has(op *operator) bool { return len(s.Only) == 0 || slices.Contains(s.Only, op.name) }

// find returns an operator's Deployments. tor-controller may have one in each of several namespaces.
func (s Scope) find(op *operator, live objects) ([]*object, error) {
	switch given := s.Deployments[op.name]; given {
	case Gone:
		return nil, nil
	case "":
		return slices.DeleteFunc(live.sorted(deploymentKind), func(d *object) bool { return !op.runsIn(d) }), nil
	default:
		namespace, name, _ := strings.Cut(given, "/")
		deployment := live[deploymentKind.id(namespace, name)]
		if deployment == nil {
			return nil, fmt.Errorf("--operator: there is no Deployment %s; correct the name, or write %s=%s",
				given, op.name, Gone)
		}
		return []*object{deployment}, nil
	}
}

const (
	nameLabel = "app.kubernetes.io/name"
	// managerSuffix ends the Deployment's name in the plain manifests of both controllers.
	managerSuffix = "-controller-manager"
)

// runsIn goes by what the operator's chart or manifests call its Deployment and its image.
func (op *operator) runsIn(deployment *object) bool {
	// A gateway inherits its parent's labels, and may have any name.
	if deployment.annotation(api.OwnerAnnotation) != "" || deployment.label(api.GatewayLabel) != "" {
		return false
	}
	return deployment.label(nameLabel) == op.name || deployment.GetName() == op.name+managerSuffix ||
		slices.ContainsFunc(containersOf(deployment), op.isImageOf)
}

func (op *operator) isImageOf(container *object) bool {
	repository, _, _ := strings.Cut(container.text("image"), "@")
	name, _, _ := strings.Cut(path.Base(repository), ":")
	return name == op.name
}

func containersOf(deployment *object) []*object {
	return deployment.items("spec", "template", "spec", "containers")
}

// stoppedAnnotation, on an operator's Deployment, holds the replicas that it had until it was stopped.
const stoppedAnnotation = "precast.dev/stopped-replicas"

func replicasOf(deployment *object) int64 { return deployment.number("spec", "replicas") }

// usualReplicas returns the size of an operator that runs, or that is started again.
func usualReplicas(deployment *object) int64 {
	before, _ := strconv.ParseInt(deployment.annotation(stoppedAnnotation), 10, 32)
	if replicas := replicasOf(deployment); replicas > 0 {
		return replicas
	}
	return max(before, 1)
}

func scaleDown(deployment *object) {
	deployment.annotate(stoppedAnnotation, strconv.FormatInt(usualReplicas(deployment), 10))
	deployment.set(int64(0), "spec", "replicas")
}

func scaleUp(deployment *object) {
	deployment.set(usualReplicas(deployment), "spec", "replicas")
	deployment.remove("metadata", "annotations", stoppedAnnotation)
}
