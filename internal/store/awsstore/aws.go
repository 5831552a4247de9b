// Package awsstore reads from AWS Systems Manager Parameter Store and from AWS Secrets Manager.
package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// DefaultTimeout leaves time to report a failure within Argo CD's 60 seconds.
const DefaultTimeout = 45 * time.Second

// AWS is both stores. Credentials and endpoints come from the standard AWS
// environment, which is not looked at before the first request.
type AWS struct {
	// Region is for requests without one. By default it is the environment's.
	Region string
	// Timeout bounds one call of a method, and is by default DefaultTimeout.
	Timeout time.Duration
	// Progress, unless nil, is a terminal for a line that is erased at the end.
	Progress io.Writer
	// VersionsOnly finds versions and decrypts nothing. The results have no values.
	VersionsOnly bool
}

// New returns the stores as the settings describe them, and passes complain those that are wrong.
func New(s settings.SSM, progress io.Writer, complain func(path *field.Path, format string, args ...any)) AWS {
	path := field.NewPath("spec", "ssm")
	if err := store.CheckRegion(s.Region); err != nil && s.Region != "" {
		complain(path.Child("region"), "%v", err)
	}
	timeout, _ := time.ParseDuration(s.Timeout)
	if timeout <= 0 && s.Timeout != "" {
		complain(path.Child("timeout"), "%q is not a length of time; write one such as 45s or 2m", s.Timeout)
	}
	return AWS{Region: s.Region, Timeout: timeout, Progress: progress}
}

// ErrExists is the cause when [AWS.Create] finds the name taken.
var ErrExists = errors.New("exists already")

var reservedPattern = regexp.MustCompile(`(?i)^/(aws|ssm)`)

// Create stores a new SecureString. It never overwrites.
func (a AWS) Create(ctx context.Context, name store.Name, value secret.Value, description string) error {
	if name.Owner() != "" || name.Selector() != "" {
		return fmt.Errorf("parameter %s cannot be created by ARN, version or label; give a plain name", name)
	}
	if reservedPattern.MatchString(name.Path()) {
		return fmt.Errorf("parameter %s cannot be created, as AWS keeps the names that start with aws or ssm; "+
			"choose another", name)
	}
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	s := sessionOf(ctx)
	to, err := s.locate(ctx, a, store.Request{Name: name})
	if err != nil {
		return err
	}
	c, err := s.connect(ctx, a, to)
	if err != nil {
		return err
	}
	_, err = c.ssm.PutParameter(ctx, &ssm.PutParameterInput{
		Name:        aws.String(name.String()),
		Value:       aws.String(value.Reveal()),
		Description: aws.String(description),
		Type:        types.ParameterTypeSecureString,
		Overwrite:   aws.Bool(false),
	})
	switch {
	case err == nil:
		return nil
	case errorCode(err) == "ParameterAlreadyExists":
		return fmt.Errorf("parameter %s %w", name, ErrExists)
	case errorCode(err) == "ParameterLimitExceeded":
		return fmt.Errorf("parameter %s cannot be created, as the account has used up its quota of parameters in %s; "+
			"delete some, or make Intelligent-Tiering the account's default tier, which costs money", name, c.Region)
	}
	return c.explain(ctx, err, operation{name.Describe(), "ssm:PutParameter", "kms:Encrypt"})
}

func (a AWS) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(a.Timeout, DefaultTimeout)
	late := store.SourceErrorf("AWS did not answer every request within %s; "+
		"check the network and the account's throughput, or raise ssm.timeout", timeout)
	return context.WithTimeoutCause(ctx, timeout, late)
}
