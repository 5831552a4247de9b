package awsstore

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"golang.org/x/time/rate"

	"github.com/precast-krm/precast/internal/store"
)

const (
	// Together these stay within 40 requests in any second, which is Parameter
	// Store's default quota for an account in a region.
	requestsPerSecond = 34
	requestBurst      = 6

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 3 * time.Second
)

// client speaks to one service in one region, as one identity.
type client struct {
	store.Access
	// title names the service in messages.
	title        string
	versionsOnly bool
	limiter      *rate.Limiter
	// One of these is set.
	ssm     *ssm.Client
	secrets *secretsmanager.Client
}

// call makes a request under the rate limit. Others may be using the same
// quota, so it retries a throttled one for as long as ctx allows.
func call[In, Out, Option any](
	ctx context.Context, c *client, method func(context.Context, *In, ...Option) (*Out, error), input *In,
) (*Out, error) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		sleep(ctx, c.limiter.Reserve().Delay())
		output, err := method(ctx, input)
		if !isThrottle(err) || ctx.Err() != nil {
			return output, err
		}
		sleep(ctx, backoff/2+rand.N(backoff/2))
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

func isThrottle(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

// newRetryer leaves throttling to call. It keeps the SDK's few retries for failures
// of the network and the server, so that those are reported within seconds.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		usual := retry.IsErrorRetryables(o.Retryables)
		o.Retryables = []retry.IsErrorRetryable{retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			return aws.BoolTernary(!isThrottle(err) && usual.IsErrorRetryable(err).Bool())
		})}
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return min(time.Duration(attempt)*2*firstBackoff, maxBackoff), nil
		})
	})
}
