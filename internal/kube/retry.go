package kube

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	// patience is how long a passing fault is retried outside an apply. With
	// firstContact, it makes a plan against a dead cluster fail within 30 seconds.
	patience     = 12 * time.Second
	firstContact = 10 * time.Second
	// A server that sheds load is alive, and is given longer.
	throttledPatience = 2 * time.Minute
	// The server gives up on a request after one minute; this notices when its answer is lost.
	attemptTimeout = 90 * time.Second
)

type retryMode int

const (
	briefly retryMode = iota
	untilDeadline
	never
)

type retryModeKey struct{}

// Persistently returns a context whose requests are retried until it ends, also
// while a webhook cannot be reached. Other requests give up within seconds.
func Persistently(ctx context.Context) context.Context {
	return context.WithValue(ctx, retryModeKey{}, untilDeadline)
}

// Briefly undoes Persistently.
func Briefly(ctx context.Context) context.Context {
	return context.WithValue(ctx, retryModeKey{}, briefly)
}

// Backoff paces a loop. The zero Backoff starts at a few milliseconds and ends at two seconds.
type Backoff struct{ delay time.Duration }

// Sleep waits for the next try, and returns an error if the context ends first.
func (b *Backoff) Sleep(ctx context.Context) error { return b.sleepAtLeast(ctx, 0) }

func (b *Backoff) sleepAtLeast(ctx context.Context, least time.Duration) error {
	b.delay = min(max(b.delay*3/2, 20*time.Millisecond), 2*time.Second)
	select {
	case <-time.After(max(wait.Jitter(b.delay, 0.2), least)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// outage lets the other resources of a plan fail at once, instead of each waiting in turn.
type outage struct {
	err error
	at  time.Time
}

// do sends a request, and retries it on passing faults. Every request that this package makes is safe to repeat.
func (c *Client) do(ctx context.Context, build func(*rest.RESTClient) *rest.Request) (rest.Result, error) {
	conn, err := c.connect()
	if err != nil {
		return rest.Result{}, err
	}
	mode, _ := ctx.Value(retryModeKey{}).(retryMode)
	var (
		backoff Backoff
		start   time.Time
		last    error
		renewed bool
	)
	for attempts := 1; ; attempts++ {
		result, sent, err := c.attempt(ctx, mode, conn, build)
		if attempts == 1 {
			start = sent
		}
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return result, gaveUp(ctx, last)
		case apierrors.IsUnauthorized(err) && conn.renews && !renewed:
			renewed = true
			continue
		case apierrors.IsUnauthorized(err):
			return result, &ConnectionError{fmt.Errorf("the cluster at %s refused the credentials (Unauthorized); renew them", conn.host)}
		case mode == never || sent.IsZero() || !isPassing(err, mode == untilDeadline):
			return result, err
		case mode == briefly && attempts > 1 && time.Since(start) > patienceFor(err):
			if IsConnection(err) {
				c.outage.Store(&outage{err, time.Now()})
			}
			return result, err
		}
		last = err
		seconds, _ := apierrors.SuggestsClientDelay(err)
		if backoff.sleepAtLeast(ctx, time.Duration(seconds)*time.Second) != nil {
			return result, gaveUp(ctx, last)
		}
	}
}

func patienceFor(err error) time.Duration {
	if apierrors.IsTooManyRequests(err) {
		return throttledPatience
	}
	return patience
}

func gaveUp(ctx context.Context, last error) error {
	if last == nil {
		return context.Cause(ctx)
	}
	return &gaveUpError{cause: context.Cause(ctx), last: last}
}

// attempt sends a request once. sent is zero if it could not be sent at all.
func (c *Client) attempt(ctx context.Context, mode retryMode, conn *connection, build func(*rest.RESTClient) *rest.Request) (result rest.Result, sent time.Time, err error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return result, sent, context.Cause(ctx)
	}
	if last := c.outage.Load(); last != nil && mode != untilDeadline && time.Since(last.at) < patience {
		return result, sent, last.err
	}
	request := build(conn.RESTClient).MaxRetries(0)
	if err := request.Error(); err != nil {
		return result, sent, err
	}
	timeout := attemptTimeout
	if !c.answered.Load() {
		timeout = firstContact
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	sent = time.Now()
	result = request.Do(ctx)
	err = result.Error()
	code := statusOf(err).Code
	if err != nil && code == 0 {
		return result, sent, cannotReach(conn.host, err)
	}
	if code < http.StatusInternalServerError {
		c.answered.Store(true)
		c.outage.Store(nil)
	}
	return result, sent, err
}
