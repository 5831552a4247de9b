package awsstore

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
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
	// signIn gets credentials before any request, so that their failure is told apart from a parameter's.
	signIn func(context.Context) error
	// outage is the first failure that is not about one name. No request follows it.
	outage atomic.Pointer[store.SourceError]
	// One of these is set.
	ssm     *ssm.Client
	secrets *secretsmanager.Client
}

// connect returns the same client for all spellings of one access. It makes no request.
func (s *session) connect(ctx context.Context, a AWS, service store.Service, access store.Access) (*client, error) {
	cfg, err := s.profiles.get(store.Access{Profile: access.Profile, Region: a.Region}, func() (aws.Config, error) {
		return loadProfile(ctx, access.Profile, a.Region)
	})
	if err != nil {
		return nil, err
	}
	access.Region = cmp.Or(access.Region, cfg.Region)
	if access.Region == "" {
		return nil, store.SourceErrorf("no AWS region is set; set ssm.region or AWS_REGION")
	}
	to := destination{access, service, a.VersionsOnly}
	return s.clients.get(to, func() (*client, error) { return s.newClient(to, cfg), nil })
}

func (s *session) newClient(to destination, base aws.Config) *client {
	c := &client{destination: to}
	c.signIn = func(ctx context.Context) error { return s.signIn(ctx, base, to.Access) }
	cfg := base.Copy()
	cfg.Region = to.Region
	if to.Role != "" {
		cfg.Credentials = s.assumed(base, to.Access)
	}
	if to.service == store.SecretsManager {
		// Its quota is 10,000 reads a second, which maxCalls at a time cannot reach.
		c.title, c.secrets = "Secrets Manager", secretsmanager.NewFromConfig(cfg)
		return c
	}
	limiter, _ := s.limiters.get(to.Region, func() (*rate.Limiter, error) {
		return rate.NewLimiter(requestsPerSecond, requestBurst), nil
	})
	cfg.HTTPClient = transport{cfg.HTTPClient.(transport).next, limiter}
	c.title, c.ssm = "Parameter Store", ssm.NewFromConfig(cfg)
	return c
}

func loadProfile(ctx context.Context, profile, region string) (aws.Config, error) {
	cfg, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithSharedConfigProfile(profile),
		awsconfig.WithRegion(region),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)),
		awsconfig.WithLogger(logging.Nop{}))
	if err != nil {
		return cfg, explainConfiguration(err)
	}
	cfg.HTTPClient, cfg.Retryer, cfg.RetryMaxAttempts = transport{next: cfg.HTTPClient}, newRetryer, 0
	return cfg, nil
}

// identityOf leaves out the region, as credentials serve them all.
func identityOf(access store.Access) store.Access {
	access.Region = ""
	return access
}

func (s *session) assumed(base aws.Config, access store.Access) aws.CredentialsProvider {
	provider, _ := s.roles.get(identityOf(access), func() (aws.CredentialsProvider, error) {
		base.Region = cmp.Or(base.Region, access.Region)
		return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(base), access.Role,
			func(o *stscreds.AssumeRoleOptions) {
				o.RoleSessionName, o.ExternalID = "precast", nilIfEmpty(access.ExternalID)
			})), nil
	})
	return provider
}

func (s *session) signIn(ctx context.Context, base aws.Config, access store.Access) error {
	_, err := s.signIns.get(store.Access{Profile: access.Profile, Region: base.Region}, func() (aws.Credentials, error) {
		return base.Credentials.Retrieve(ctx)
	})
	if err != nil {
		return explainCredentials(ctx, err)
	}
	if access.Role == "" {
		return nil
	}
	_, err = s.signIns.get(identityOf(access), func() (aws.Credentials, error) {
		return s.assumed(base, access).Retrieve(ctx)
	})
	if err != nil {
		return explainAssumeRole(ctx, err, access.Role)
	}
	return nil
}

// memo remembers what was made for each key, and also a failure to make it. It is safe for concurrent use.
type memo[K comparable, V any] struct{ made sync.Map }

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	once, _ := m.made.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (V, error))()
}
