package paramstest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Policy is an IAM policy that only allows.
type Policy struct{ Statement []Statement }

// Statement is one statement of a [Policy].
type Statement struct {
	Effect, Action string
	Resource       []string
}

// Enforce refuses each call that the policy of the role that signed it does not allow. The policy
// of the identity that assumes no role has the key "".
func (s *Server) Enforce(policies map[string]Policy) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.Refuse = func(call Call) *Error {
		if call.Action == "AssumeRole" {
			// As under EKS Pod Identity, whose session has tags.
			return cmp.Or(policies[""].check("sts:AssumeRole", call.Role), policies[""].check("sts:TagSession", call.Role))
		}
		for _, name := range call.Names {
			if denied := policies[call.Role].check(call.resource(name)); denied != nil {
				return denied
			}
		}
		return nil
	}
}

// resource returns the action and the ARN that IAM checks. A path is checked as it is sent.
func (c Call) resource(name string) (action, arn string) {
	place := c.Region + ":" + Account
	if strings.Contains(c.Action, "Secret") {
		return "secretsmanager:" + c.Action, "arn:aws:secretsmanager:" + place + ":secret:" + secretName(name) + SecretSuffix
	}
	path, _, _ := strings.Cut(strings.TrimPrefix(name, ARNPrefix), ":")
	return "ssm:" + c.Action, "arn:aws:ssm:" + place + ":parameter/" + strings.TrimPrefix(path, "/")
}

func (p Policy) check(action, arn string) *Error {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	matches := func(pattern string) bool {
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(arn)
	}
	for _, s := range p.Statement {
		if s.Effect == "Allow" && s.Action == action && slices.ContainsFunc(s.Resource, matches) {
			return nil
		}
	}
	return Denied
}
