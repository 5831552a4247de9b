package ssm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/krm"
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

// PolicyOptions say what [Policies] are for.
type PolicyOptions struct {
	// Account is that of the parameters that are named without an ARN and read without a role, or empty for any.
	Account string
	// ForLock asks for what `precast lock` needs, in place of what a render does.
	ForLock bool
}

// Policies returns the least IAM policy for each identity that the renders read as.
func Policies(renders []RenderReads, wanted PolicyOptions) (map[string]Policy, []krm.Finding) {
	findings := new(krm.Findings)
	if wanted.ForLock {
		checkPlan(renders, LockOptions{}, findings)
	}
	g := grants{wanted, map[grant][]string{}}
	for _, r := range renders {
		for _, read := range r.Reads {
			if read.Locked || !wanted.ForLock {
				g.allow(read.Request, read.Locked)
			}
		}
	}
	policies := map[string]Policy{}
	byAction := func(a, b grant) int { return cmp.Compare(a.action, b.action) }
	for _, to := range slices.SortedFunc(maps.Keys(g.resources), byAction) {
		statement := Statement{Effect: "Allow", Action: to.action, Resource: sets.List(sets.New(g.resources[to]...))}
		policies[to.identity] = Policy{"2012-10-17", append(policies[to.identity].Statement, statement)}
	}
	if len(policies) == 0 && !findings.Failed() {
		findings.On(nil).Notef(nil, "nothing is read from AWS, so no policy is needed")
	}
	return policies, findings.Sorted()
}

// grants collects the resources that each identity needs for each action.
type grants struct {
	PolicyOptions

	resources map[grant][]string
}

type grant struct{ identity, action string }

func (g grants) allow(request store.Request, locked bool) {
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
		if locked { // a render too asks whether a secret that has changed is one that rotates
			g.add(identity, "secretsmanager:DescribeSecret", secretResources(request.Name, arn)...)
		}
		if !g.ForLock {
			g.add(identity, "secretsmanager:GetSecretValue", secretResources(request.Name, arn)...)
		}
	case request.Directory && locked && !g.ForLock:
		// Not the members one by one, or each update that finds a new one would need a new policy.
		g.add(identity, "ssm:GetParameters", strings.TrimSuffix(arn, "/")+"/*")
	case request.Directory:
		g.add(identity, "ssm:GetParametersByPath", arn)
	default:
		g.add(identity, "ssm:GetParameters", arn)
	}
	if secret, forwarded := request.Name.Forwarded(); forwarded {
		g.allow(store.Request{Access: request.Access, Name: secret}, false)
	}
}

func (g grants) add(identity, action string, resources ...string) {
	g.resources[grant{identity, action}] = append(g.resources[grant{identity, action}], resources...)
}

// arn returns the ARN of what a request names, but for a secret's random suffix.
func (g grants) arn(request store.Request) string {
	name := request.Name
	if name.Owner() != "" {
		return name.Owner() + name.Path()
	}
	partition, account := partitionOf(request.Region), cmp.Or(g.Account, "*")
	if role := strings.Split(request.Role, ":"); request.Role != "" {
		partition, account = role[1], role[4]
	}
	resource := "parameter" + name.Path()
	if name.IsSecret() {
		resource = "secret:" + name.Path()
	} else if strings.HasPrefix(name.Path(), "/aws/service/") {
		account = "" // AWS's public parameters belong to none
	}
	region := cmp.Or(request.Region, "*")
	return strings.Join([]string{"arn", partition, string(name.Service()), region, account, resource}, ":")
}

// partitions are by the start of their regions' names. Any other region is in aws.
var partitions = map[string]string{
	"cn-": "aws-cn", "eusc-": "aws-eusc", "us-gov-": "aws-us-gov",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

func partitionOf(region string) string {
	if region == "" {
		return "*"
	}
	for prefix, name := range partitions {
		if strings.HasPrefix(region, prefix) {
			return name
		}
	}
	return "aws"
}

var secretSuffixPattern = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// secretResources matches the hyphen and six random characters that end a secret's ARN with six
// question marks. A star would also match other secrets whose names begin alike.
func secretResources(name store.Name, arn string) []string {
	switch {
	case name.Owner() == "":
		return []string{arn + "-??????"}
	case secretSuffixPattern.MatchString(arn):
		return []string{arn}
	}
	return []string{arn, arn + "-??????"}
}
