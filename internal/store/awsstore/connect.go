package awsstore

import (
	"cmp"
	"context"
	"errors"
	"time"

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

// attemptTimeout lets a request that hangs be tried again before the deadline.
const attemptTimeout = 10 * time.Second

// connector makes clients. It loads each profile and assumes each role once,
// and is for one goroutine.
type connector struct {
	AWS
	profiles    memo[string, aws.Config]
	credentials memo[store.Access, aws.CredentialsProvider]
	limiters    memo[string, *rate.Limiter]
	clients     memo[destination, *client]
}

type destination struct {
	service store.Service
	access  store.Access
}

// connect returns the same client for all spellings of one access.
func (c *connector) connect(ctx context.Context, service store.Service, access store.Access) (*client, error) {
	cfg, err := c.profiles.get(access.Profile, func() (aws.Config, error) { return c.loadProfile(ctx, access.Profile) })
	if err != nil {
		return nil, err
	}
	if access.Region = cmp.Or(access.Region, cfg.Region); access.Region == "" {
		return nil, store.SourceErrorf("no AWS region is set; set ssm.region or AWS_REGION")
	}
	return c.clients.get(destination{service, access}, func() (*client, error) {
		cfg.Region = access.Region
		if cfg.Credentials, err = c.signIn(ctx, cfg, access.Profile, access.Role); err != nil {
			return nil, err
		}
		return c.newClient(service, access, cfg), nil
	})
}

func (c *connector) newClient(service store.Service, access store.Access, cfg aws.Config) *client {
	cfg.Retryer = newRetryer
	made := &client{Access: access, versionsOnly: c.VersionsOnly}
	if service == store.SecretsManager {
		// Its quota is 10,000 reads a second, which maxCalls at a time cannot reach.
		made.title, made.secrets = "Secrets Manager", secretsmanager.NewFromConfig(cfg)
		made.limiter = rate.NewLimiter(rate.Inf, 0)
		return made
	}
	made.title, made.ssm = "Parameter Store", ssm.NewFromConfig(cfg)
	made.limiter, _ = c.limiters.get(access.Region, func() (*rate.Limiter, error) {
		return rate.NewLimiter(requestsPerSecond, requestBurst), nil
	})
	return made
}

func (c *connector) loadProfile(ctx context.Context, profile string) (aws.Config, error) {
	cfg, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithSharedConfigProfile(profile),
		awsconfig.WithRegion(c.Region),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)),
		awsconfig.WithLogger(logging.Nop{}))
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok {
		return cfg, store.SourceErrorf(
			"the AWS profile %q does not exist; add it with `aws configure --profile`, or name another", missing.Profile)
	}
	if err != nil {
		return cfg, errBadConfiguration
	}
	return cfg, nil
}

// signIn gets credentials before any request, so that their failure is told apart from a parameter's.
func (c *connector) signIn(ctx context.Context, cfg aws.Config, profile, role string) (aws.CredentialsProvider, error) {
	return c.credentials.get(store.Access{Profile: profile, Role: role}, func() (aws.CredentialsProvider, error) {
		if role == "" {
			// The cause is dropped: it can quote what a credential process printed.
			if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
				return nil, cmp.Or(interruption(ctx), errNoCredentials)
			}
			return cfg.Credentials, nil
		}
		if _, err := c.signIn(ctx, cfg, profile, ""); err != nil {
			return nil, err
		}
		assumed := aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "precast" }))
		if _, err := assumed.Retrieve(ctx); err != nil {
			return nil, explainAssumeRole(ctx, err, role)
		}
		return assumed, nil
	})
}

// memo remembers what was made for each key, and also a failure to make it.
type memo[K comparable, V any] map[K]func() (V, error)

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	if *m == nil {
		*m = memo[K, V]{}
	}
	if (*m)[key] == nil {
		value, err := create()
		(*m)[key] = func() (V, error) { return value, err }
	}
	return (*m)[key]()
}
