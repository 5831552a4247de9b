// Package store defines how parameters are named and asked for. The packages below it fetch them.
//
// Their errors hold no value, nothing that a server wrote but an error code, and
// nothing that varies between runs.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/precast-krm/precast/internal/secret"
)

// Source is where parameters come from.
type Source interface {
	// Fetch returns a result for every request. Requests may repeat.
	Fetch(ctx context.Context, requests []Request) map[Request]Result
}

// Service is an AWS service that holds values, by the name that ARNs and IAM actions give it.
type Service string

// The services.
const (
	ParameterStore Service = "ssm"
	SecretsManager Service = "secretsmanager"
)

// Request asks for one parameter or secret, or for all the parameters that lie under a path.
type Request struct {
	Access
	Name      Name
	Directory bool
	// Optional says that the caller can do without it, which a lock records. Such a name has no version or label.
	Optional bool
	// LockedStage is the staging label that a secret's version had when it was locked.
	LockedStage string
}

// Where takes the region from an ARN, which no other region would accept.
func (r Request) Where() Access {
	r.Region = cmp.Or(r.Region, r.Name.Region())
	return r.Access
}

// CheckPrefix checks a prefix of parameters: a path, or an ARN that ends in one.
func CheckPrefix(prefix string) error {
	if !strings.HasPrefix(prefix, "arn:") {
		_, err := ParsePath(prefix)
		return err
	}
	name, err := ParseName(strings.TrimSuffix(prefix, "/"))
	if name.Selector() != "" {
		return errors.New("a prefix has no version or label; remove it")
	}
	return err
}

// everything is the prefix that all names lie under. The names of secrets share no root, as paths do.
const everything = "*"

// CheckSecretPrefix checks a prefix of secrets: the first levels of a name or of an ARN, or * for all.
func CheckSecretPrefix(prefix string) error {
	if prefix == everything {
		return nil
	}
	_, err := ParseSecretName(prefix)
	return err
}

// IsUnder reports whether all that r reads lies below a prefix, by whole levels. A prefix without
// a final slash also covers the parameter of its own name. An ARN lies only under an ARN of the
// same account and region: the same path in another account belongs to someone else.
func (r Request) IsUnder(prefix string) bool {
	name := r.Name.owner + r.Name.Path()
	if r.Directory {
		name = r.Name.AsParent()
	}
	return prefix == everything || name == prefix || strings.HasPrefix(name, strings.TrimSuffix(prefix, "/")+"/")
}

// Access says where to ask, and as whom. Empty fields take the defaults.
type Access struct {
	Region, Profile, Role string
	// ExternalID is what the role's trust policy may ask for. It has no bearing on a value.
	ExternalID string
}

// Result is an error, or at least one parameter. A directory's are sorted by path.
type Result struct {
	Parameters []Parameter
	Err        error
}

// Parameter is a fetched parameter or secret.
type Parameter struct {
	// Path is as [Name.Path] gives it.
	Path  string
	Type  Type
	Value secret.Value
	// Version is as [Name.Version] gives it. A parameters file need not say.
	Version string
	// Modified is when Parameter Store stored this version, or zero.
	Modified time.Time
}

// Type says how a value is stored.
type Type string

// Parameter Store's types, and two for what comes from elsewhere.
const (
	String       Type = "String"
	StringList   Type = "StringList"
	SecureString Type = "SecureString"
	// Secret is a secret of Secrets Manager, text or binary.
	Secret Type = "Secret"
	// Untyped is an item of a parameters file that names no type.
	Untyped Type = ""
)

// The checks of what an [Access] holds. A region becomes part of a host name.
var (
	CheckRegion  = checker(regionExpression, 64, "the region is not a region's name; write one such as eu-west-1")
	CheckProfile = checker(`[\w.@/-]+`, 128, "the profile is not a profile's name; use letters, digits and _ . @ / -")
	CheckRole    = checker(`arn:aws[a-z-]*:iam::[0-9]{12}:role/[\w+=,.@/-]+`, 2048,
		"the role is not a role's ARN; write arn:aws:iam::ACCOUNT:role/NAME")
	CheckExternalID = checker(`[\w+=,.@:/-]{2,}`, 1224,
		"the external ID is not one that AWS allows; use 2 to 1224 letters, digits and _ + = , . @ : / -")
)

// checker returns a check that fails with message. The greatest length is not a count
// in the expression, as that would be compiled at the start of every run, and slowly.
func checker(expression string, maxLength int, message string) func(string) error {
	pattern := regexp.MustCompile("^" + expression + "$")
	return func(text string) error {
		if len(text) > maxLength || !pattern.MatchString(text) {
			return errors.New(message)
		}
		return nil
	}
}

var (
	// ErrMissing is the cause if the parameter or secret itself does not exist. It is the only
	// failure that a default may stand in for.
	ErrMissing = errors.New("no such parameter")
	// ErrNoVersion is the cause if nothing has the version or label that was asked for. The name may be missing too.
	ErrNoVersion = errors.New("no such version")
	// ErrRotated says that Secrets Manager has itself replaced the password in a locked version.
	ErrRotated = errors.New("the secret was rotated")
)

// Errorf returns an error with a message of its own, in which [errors.Is] finds the cause.
func Errorf(cause error, format string, args ...any) error {
	return fmt.Errorf("%s%.0w", fmt.Sprintf(format, args...), cause) // a precision of 0 prints none of it
}

// SourceError is a failure that is not about one parameter, such as missing
// credentials. It is the result of many requests, and worth reporting once.
type SourceError struct{ message string }

// SourceErrorf returns a [SourceError].
func SourceErrorf(format string, args ...any) error { return SourceError{fmt.Sprintf(format, args...)} }

func (e SourceError) Error() string { return e.message }
