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

	"github.com/precast-krm/precast/internal/secret"
)

// Source is where parameters come from.
type Source interface {
	// Fetch returns a result for every request. Requests may repeat.
	Fetch(ctx context.Context, requests []Request) map[Request]Result
}

// Request asks for one parameter, or for all that lie under a path.
type Request struct {
	Access
	Name      Name
	Directory bool
}

// Where takes the region from an ARN, which no other region would accept.
func (r Request) Where() Access {
	return Access{Region: cmp.Or(r.Region, r.Name.Region()), Profile: r.Profile, Role: r.Role}
}

// Access says where to ask, and as whom. Empty fields take the defaults.
type Access struct {
	Region, Profile, Role string
}

// Result is an error, or at least one parameter. A directory's are sorted by path.
type Result struct {
	Parameters []Parameter
	Err        error
}

// Parameter is a fetched parameter.
type Parameter struct {
	// Path is as [Name.Path] gives it.
	Path string
	// Secure is true for a SecureString.
	Secure bool
	Value  secret.Value
}

// SourceError is a failure that is not about one parameter, such as missing
// credentials. It is the result of many requests, and worth reporting once.
type SourceError struct{ message string }

// SourceErrorf returns a [SourceError].
func SourceErrorf(format string, args ...any) error { return SourceError{fmt.Sprintf(format, args...)} }

func (e SourceError) Error() string { return e.message }

var (
	regionPattern = regexp.MustCompile(`^` + regionExpression + `$`)
	rolePattern   = regexp.MustCompile(`^arn:aws[a-z-]*:iam::[0-9]{12}:role/[\w+=,.@/-]{1,576}$`)
)

// CheckRegion checks a region, which becomes part of a host name.
func CheckRegion(region string) error {
	if !regionPattern.MatchString(region) {
		return errors.New("the region is not a region's name; write one such as eu-west-1")
	}
	return nil
}

// CheckRole checks the ARN of an IAM role.
func CheckRole(role string) error {
	if !rolePattern.MatchString(role) {
		return errors.New("the role is not a role's ARN; write arn:aws:iam::ACCOUNT:role/NAME")
	}
	return nil
}
