// Package awsstore reads from AWS Systems Manager Parameter Store and from AWS Secrets Manager.
package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"golang.org/x/sync/errgroup"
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

// maxCalls is enough to reach the rate limit from across an ocean.
const maxCalls = 10

const eraseLine = "\r\x1b[K"

// session remembers clients and answers. Its keys hold all that decides an answer,
// so callers with different settings can share it.
type session struct {
	profiles    memo[store.Access, aws.Config]
	credentials memo[store.Access, aws.CredentialsProvider]
	clients     memo[destination, *client]
	// limiters are by region. outages has each destination's first failure that is not about one name.
	limiters, outages sync.Map

	mutex sync.Mutex
	// answers wait for the call that holds their query.
	answers  map[query]func() store.Result
	answered int
}

type sessionKey struct{}

// WithSession returns a context under which all fetches, concurrent ones too, keep to one rate limit,
// assume each role once and ask for each name once. They do not see what is stored meanwhile.
func WithSession(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, sessionOf(ctx))
}

func sessionOf(ctx context.Context) *session {
	if s, ok := ctx.Value(sessionKey{}).(*session); ok {
		return s
	}
	return &session{answers: map[query]func() store.Result{}}
}

// query is a request as it is sent. Requests that differ only in spelling share one.
type query struct {
	to          destination
	name        store.Name
	directory   bool
	lockedStage string
}

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	s := sessionOf(ctx)
	results, queries := map[store.Request]store.Result{}, map[store.Request]query{}
	var wanted []query
	for _, request := range requests {
		to, err := s.locate(ctx, a, request)
		if err != nil {
			results[request] = store.Result{Err: err}
			continue
		}
		queries[request] = query{to, request.Name, request.Directory, request.LockedStage}
		wanted = append(wanted, queries[request])
	}
	calls, answers := s.plan(ctx, a, wanted)
	s.run(calls, cmp.Or(a.Progress, io.Discard))
	for request, q := range queries {
		results[request] = answers[q]() // which waits if another fetch is making the call
	}
	// After a timeout or an outage, fail every request, so that errors do not depend on timing.
	interrupted := interruption(ctx)
	for request, q := range queries {
		if err := cmp.Or(interrupted, s.outage(q.to)); err != nil {
			results[request] = store.Result{Err: err}
		}
	}
	return results
}

// plan packs the queries that are new to the session into calls, each of which runs once.
func (s *session) plan(
	ctx context.Context, a AWS, queries []query,
) (calls []func() []store.Result, answers map[query]func() store.Result) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	answers = map[query]func() store.Result{}
	var fresh []query
	for _, q := range queries {
		if _, repeated := answers[q]; !repeated && s.answers[q] == nil {
			fresh = append(fresh, q)
		}
		answers[q] = s.answers[q]
	}
	for _, batch := range batches(fresh) {
		call := sync.OnceValue(func() []store.Result { return s.call(ctx, a, batch) })
		calls = append(calls, call)
		for i, q := range batch {
			answers[q] = func() store.Result { return call()[i] }
			s.answers[q] = answers[q]
		}
	}
	return calls, answers
}

func (s *session) run(calls []func() []store.Result, terminal io.Writer) {
	showProgress := func(answered int) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.answered += answered
		fmt.Fprint(terminal, eraseLine)
		if s.answered < len(s.answers) {
			fmt.Fprintf(terminal, "reading parameters: %d of %d", s.answered, len(s.answers))
		}
	}
	showProgress(0)
	var group errgroup.Group
	group.SetLimit(maxCalls)
	for _, call := range calls {
		group.Go(func() error {
			showProgress(len(call()))
			return nil
		})
	}
	_ = group.Wait() // errors are among the results
}

// call returns a result for each query of a batch. It sends nothing after an outage.
func (s *session) call(ctx context.Context, a AWS, batch []query) []store.Result {
	to := batch[0].to
	c, err := s.connect(ctx, a, to)
	if err = cmp.Or(err, interruption(ctx), s.outage(to)); err != nil {
		return slices.Repeat([]store.Result{{Err: err}}, len(batch))
	}
	results := c.read(ctx, batch)
	for _, result := range results {
		if outage, ok := errors.AsType[store.SourceError](result.Err); ok {
			s.outages.LoadOrStore(to, outage)
		}
	}
	return results
}

func (s *session) outage(to destination) error {
	outage, _ := s.outages.Load(to)
	err, _ := outage.(error)
	return err
}
