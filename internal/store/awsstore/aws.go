// Package awsstore reads from AWS Systems Manager Parameter Store and from AWS Secrets Manager.
package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/parallel"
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
	c, err := s.connect(ctx, a, s.locate(ctx, a, store.Request{Name: name}))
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

// session remembers clients and answers. Its keys hold all that decides an answer,
// so callers with different settings can share it.
type session struct {
	profiles    memo[store.Access, aws.Config]
	credentials memo[store.Access, aws.CredentialsProvider]
	clients     memo[destination, *client]
	// limiters are by region. outages has each destination's first failure that is not about one name.
	limiters, outages sync.Map

	mutex    sync.Mutex
	jobs     map[query]*job
	finished int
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
	return &session{jobs: map[query]*job{}}
}

// query is a request as it is sent. Requests that differ only in spelling share one.
type query struct {
	to          destination
	name        store.Name
	directory   bool
	lockedStage string
}

// job is a query, and its result once done is closed.
type job struct {
	query
	store.Result

	done chan struct{}
}

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	s := sessionOf(ctx)
	jobs, fresh := s.claim(ctx, a, requests)
	s.showProgress(a.Progress, 0)
	parallel.Each(maxCalls, batches(fresh), func(_ int, batch []*job) {
		s.call(ctx, a, batch)
		s.showProgress(a.Progress, len(batch))
	})
	for _, j := range jobs {
		<-j.done // another fetch may have claimed it
	}
	// After a timeout or an outage, fail every request, so that errors do not depend on timing.
	results, interrupted := map[store.Request]store.Result{}, interruption(ctx)
	for request, j := range jobs {
		results[request] = j.Result
		if err := cmp.Or(interrupted, s.outage(j.to)); err != nil {
			results[request] = store.Result{Err: err}
		}
	}
	return results
}

// claim returns each request's job. The caller must do the fresh ones, which are new to the session.
func (s *session) claim(ctx context.Context, a AWS, all []store.Request) (jobs map[store.Request]*job, fresh []*job) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	jobs = map[store.Request]*job{}
	for _, request := range all {
		q := query{s.locate(ctx, a, request), request.Name, request.Directory, request.LockedStage}
		if s.jobs[q] == nil {
			s.jobs[q] = &job{query: q, done: make(chan struct{})}
			fresh = append(fresh, s.jobs[q])
		}
		jobs[request] = s.jobs[q]
	}
	return jobs, fresh
}

func (s *session) showProgress(terminal io.Writer, finished int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.finished += finished
	line := "\r\x1b[K" // erases the last one
	if s.finished < len(s.jobs) {
		line += fmt.Sprintf("reading parameters: %d of %d", s.finished, len(s.jobs))
	}
	fmt.Fprint(cmp.Or(terminal, io.Discard), line)
}

// call does the jobs of a batch. It sends nothing after an outage.
func (s *session) call(ctx context.Context, a AWS, batch []*job) {
	first := batch[0]
	c, err := s.connect(ctx, a, first.to)
	err = cmp.Or(err, interruption(ctx), s.outage(first.to))
	switch {
	case err != nil:
	case first.directory:
		first.Result = c.readDirectory(ctx, first.name)
	case first.lockedStage != "":
		first.Result = c.readLockedSecret(ctx, first.name, first.lockedStage)
	case first.name.IsSecret():
		first.Result = c.readSecret(ctx, first.name)
	default:
		c.readParameters(ctx, batch)
	}
	for _, j := range batch {
		if outage, ok := errors.AsType[store.SourceError](j.Err); ok {
			s.outages.LoadOrStore(j.to, outage)
		}
		j.Err = cmp.Or(err, j.Err)
		close(j.done)
	}
}

func (s *session) outage(to destination) error {
	outage, _ := s.outages.Load(to)
	err, _ := outage.(error)
	return err
}
