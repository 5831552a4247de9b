package awsstore

import (
	"bytes"
	"context"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"golang.org/x/time/rate"
)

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
