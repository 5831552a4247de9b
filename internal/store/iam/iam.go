// Package iam works out the least IAM policies for a set of reads.
package iam

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/store"
)

// DefaultIdentity is the one that the AWS environment gives. The others are named
// "profile NAME", or by the ARN of a role.
const DefaultIdentity = "default"

// Policy is an identity-based policy, in IAM's own JSON.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows one action.
type Statement struct {
	Effect, Action string
	Resource       []string
}

// Use is how a request is made, which decides the action.
type Use int

const (
	// Newest reads the newest value, or the version that the request names.
	Newest Use = iota
	// Locked reads the version in a lock, and so a directory's members by name.
	Locked
	// Versions finds the newest version, and reads no value.
	Versions
)

// Grants collects what each identity must be allowed. The zero value is ready to use.
type Grants struct {
	// Account is that of the parameters that are named without an ARN and read without a role, or empty for any.
	Account string
	// AnyRegion and AnyAccount say that an ARN has a wildcard there.
	AnyRegion, AnyAccount bool

	// resources are by identity and then by action.
	resources map[string]map[string][]string
}

// Allow adds all that a request needs.
func (g *Grants) Allow(request store.Request, use Use) {
	identity := DefaultIdentity
	if request.Profile != "" {
		identity = "profile " + request.Profile
	}
	if request.Role != "" {
		g.add(identity, "sts:AssumeRole", request.Role)
		g.add(identity, "sts:TagSession", request.Role) // EKS Pod Identity's tags pass to every later role
		identity = request.Role
	}
	arn := g.arn(request)
	switch {
	case request.Name.IsSecret():
		// A render asks whether a locked secret that has changed is one that rotates.
		if use != Newest {
			g.add(identity, "secretsmanager:DescribeSecret", secretResources(request.Name, arn)...)
		}
		if use != Versions {
			g.add(identity, "secretsmanager:GetSecretValue", secretResources(request.Name, arn)...)
		}
	case request.Directory && use == Locked:
		// Not the members one by one, or each update that finds a new one would need a new policy.
		g.add(identity, "ssm:GetParameters", strings.TrimSuffix(arn, "/")+"/*")
	case request.Directory:
		g.add(identity, "ssm:GetParametersByPath", arn)
	default:
		g.add(identity, "ssm:GetParameters", arn)
	}
	if secret, forwarded := request.Name.Forwarded(); forwarded {
		g.Allow(store.Request{Access: request.Access, Name: secret}, Newest)
	}
}

func (g *Grants) add(identity, action string, resources ...string) {
	if g.resources == nil {
		g.resources = map[string]map[string][]string{}
	}
	if g.resources[identity] == nil {
		g.resources[identity] = map[string][]string{}
	}
	g.resources[identity][action] = append(g.resources[identity][action], resources...)
}

// arn returns the ARN of what a request names, but for a secret's random suffix.
func (g *Grants) arn(request store.Request) string {
	name := request.Name
	if name.Owner() != "" {
		return name.Owner() + name.Path()
	}
	account := g.Account
	if request.Role != "" {
		account = strings.Split(request.Role, ":")[4]
	}
	g.AnyRegion, g.AnyAccount = g.AnyRegion || request.Region == "", g.AnyAccount || account == ""
	account = cmp.Or(account, "*")
	resource := "parameter" + name.Path()
	if name.IsSecret() {
		resource = "secret:" + name.Path()
	} else if strings.HasPrefix(name.Path(), "/aws/service/") {
		account = "" // AWS's public parameters belong to none
	}
	region := cmp.Or(request.Region, "*")
	return strings.Join([]string{"arn", partition(request), string(name.Service()), region, account, resource}, ":")
}

// partitions are by the start of their regions' names. Any other region is in aws.
var partitions = map[string]string{
	"cn-": "aws-cn", "eusc-": "aws-eusc", "us-gov-": "aws-us-gov",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

func partition(request store.Request) string {
	if request.Role != "" {
		return strings.Split(request.Role, ":")[1]
	}
	if request.Region == "" {
		return "*"
	}
	for prefix, name := range partitions {
		if strings.HasPrefix(request.Region, prefix) {
			return name
		}
	}
	return "aws"
}

var suffixPattern = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// secretResources matches the hyphen and six random characters that end a secret's ARN with six
// question marks. A star would also match other secrets whose names begin alike.
func secretResources(name store.Name, arn string) []string {
	switch {
	case name.Owner() == "":
		return []string{arn + "-??????"}
	case suffixPattern.MatchString(arn):
		return []string{arn}
	}
	return []string{arn, arn + "-??????"}
}

// Policies returns a policy for each identity that needs one.
func (g *Grants) Policies() map[string]Policy {
	policies := map[string]Policy{}
	for identity, byAction := range g.resources {
		policy := Policy{Version: "2012-10-17"}
		for _, action := range slices.Sorted(maps.Keys(byAction)) {
			resources := slices.Compact(slices.Sorted(slices.Values(byAction[action])))
			policy.Statement = append(policy.Statement, Statement{Effect: "Allow", Action: action, Resource: resources})
		}
		policies[identity] = policy
	}
	return policies
}
