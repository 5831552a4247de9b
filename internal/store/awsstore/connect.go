package awsstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/time/rate"

	"github.com/precast-krm/precast/internal/store"
)

// destination is all that decides the answer for a name.
type destination struct {
	store.Access
	service      store.Service
	versionsOnly bool
}

// client speaks to one service in one region, as one identity.
type client struct {
	destination
	// title names the service in messages.
	title string
	// One of these is set.
	ssm     *ssm.Client
	secrets *secretsmanager.Client
}

// locate returns the same destination for all spellings of one access. It makes no request.
func (s *session) locate(ctx context.Context, a AWS, request store.Request) destination {
	to := destination{request.Where(), request.Name.Service(), a.VersionsOnly}
	cfg, _ := s.loadProfile(ctx, to.Profile, a.Region) // connect reports the error
	to.Region = cmp.Or(to.Region, cfg.Region)
	return to
}

func (s *session) connect(ctx context.Context, a AWS, to destination) (*client, error) {
	return s.clients.get(to, func() (*client, error) {
		cfg, err := s.loadProfile(ctx, to.Profile, a.Region)
		if err != nil {
			return nil, explainConfiguration(err)
		}
		if to.Region == "" {
			return nil, store.SourceErrorf("no AWS region is set; set ssm.region or AWS_REGION")
		}
		cfg.Region, cfg.Retryer, cfg.RetryMaxAttempts = to.Region, newRetryer, 0
		plain := cfg.HTTPClient
		cfg.HTTPClient = transport{next: plain}
		if cfg.Credentials, err = s.signIn(ctx, cfg, to.Access); err != nil {
			return nil, err
		}
		if to.service == store.SecretsManager {
			// Its quota is 10,000 reads a second, which maxCalls at a time cannot reach.
			return &client{destination: to, title: "Secrets Manager", secrets: secretsmanager.NewFromConfig(cfg)}, nil
		}
		limiter, _ := s.limiters.LoadOrStore(to.Region, rate.NewLimiter(requestsPerSecond, requestBurst))
		cfg.HTTPClient = transport{plain, limiter.(*rate.Limiter)}
		return &client{destination: to, title: "Parameter Store", ssm: ssm.NewFromConfig(cfg)}, nil
	})
}

func (s *session) loadProfile(ctx context.Context, profile, region string) (aws.Config, error) {
	return s.profiles.get(store.Access{Profile: profile, Region: region}, func() (aws.Config, error) {
		return awsconfig.LoadDefaultConfig(ctx,
			awsconfig.WithSharedConfigProfile(profile),
			awsconfig.WithRegion(region),
			awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)),
			awsconfig.WithLogger(logging.Nop{}))
	})
}

// signIn gets credentials before any request, so that their failure is told apart from a parameter's.
func (s *session) signIn(ctx context.Context, cfg aws.Config, who store.Access) (aws.CredentialsProvider, error) {
	who.Region = "" // credentials serve them all
	return s.credentials.get(who, func() (aws.CredentialsProvider, error) {
		if who.Role == "" {
			if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
				return nil, explainCredentials(ctx, err)
			}
			return cfg.Credentials, nil
		}
		var err error
		if cfg.Credentials, err = s.signIn(ctx, cfg, store.Access{Profile: who.Profile}); err != nil {
			return nil, err
		}
		assumed := aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), who.Role,
			func(o *stscreds.AssumeRoleOptions) {
				o.RoleSessionName, o.ExternalID = "precast", nilIfEmpty(who.ExternalID)
			}))
		if _, err := assumed.Retrieve(ctx); isDenial(err) {
			return nil, fmt.Errorf("the role %s cannot be assumed; allow sts:AssumeRole on it, and under EKS Pod Identity "+
				"sts:TagSession too, both to the AWS identity and in the role's trust policy, which may also "+
				"ask for an external_id", who.Role)
		} else if err != nil {
			return nil, explainOutage(ctx, err, "AWS STS")
		}
		return assumed, nil
	})
}

// memo remembers what was made for each key, and also a failure to make it. It is safe for concurrent use.
type memo[K comparable, V any] struct{ made sync.Map }

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	once, _ := m.made.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (V, error))()
}

const (
	// Together these stay within 40 requests in any second, which is Parameter
	// Store's default quota for an account in a region.
	requestsPerSecond = 34
	requestBurst      = 6

	// attemptTimeout lets a request that hangs be tried again before the deadline.
	attemptTimeout = 10 * time.Second
	// maxAttempts is for failures of the network and the server, so that they are reported within seconds.
	maxAttempts = 4
	backoffStep = 200 * time.Millisecond
)

// transport sends each attempt under the rate limit, if there is one. It reads the whole reply,
// as the SDK retries a connection that breaks only until it starts to decode.
type transport struct {
	next    aws.HTTPClient
	limiter *rate.Limiter
}

func (t transport) Do(request *http.Request) (*http.Response, error) {
	if t.limiter != nil {
		// The wait is short, and one that failed ahead of the deadline would pass for a dead network.
		_ = t.limiter.Wait(context.WithoutCancel(request.Context()))
	}
	response, err := t.next.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// newRetryer retries a throttled request until the deadline, as others may be using the same quota.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = math.MaxInt, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			throttled := retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
			if attempt >= maxAttempts && !throttled {
				return 0, err
			}
			return rand.N(time.Duration(attempt) * backoffStep), nil
		})
	})
}
