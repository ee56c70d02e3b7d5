package kube

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

const (
	// patience is how long a passing fault is retried outside an apply. With
	// firstContact, it makes a plan against a dead cluster fail within 30 seconds.
	patience     = 12 * time.Second
	firstContact = 10 * time.Second
	// A server that sheds load is alive, and is given longer.
	throttledPatience = 2 * time.Minute
	// The server gives up on a request after one minute, so an answer that takes this long has been lost.
	attemptTimeout = 90 * time.Second
)

type retryMode int

const (
	briefly retryMode = iota
	untilDeadline
	never
)

// Persistently returns a client that retries a request until its context ends, also
// while a webhook cannot be reached. A new client gives up within seconds.
func (c Client) Persistently() *Client {
	c.retries = untilDeadline
	return &c
}

// Briefly returns a client that gives up within seconds, as a new one does.
func (c Client) Briefly() *Client {
	c.retries = briefly
	return &c
}

func (c Client) withoutRetries() *Client {
	c.retries = never
	return &c
}

// webhookPatience is long enough for a webhook whose Pod is just being replaced to answer again.
const webhookPatience = 3 * time.Second

// GivingUpOn returns a client that waits only a moment for some webhooks, even if it otherwise retries persistently.
func (c Client) GivingUpOn(isHopeless func(webhook string) bool) *Client {
	c.isHopeless = isHopeless
	return &c
}

func anyWebhook(string) bool { return true }

func (c *Client) givesUpOnWebhook(err error, since time.Time) bool {
	name, isDown := api.DownWebhook(err)
	return c.isHopeless != nil && isDown && time.Since(since) > webhookPatience && c.isHopeless(name)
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

// request calls one of the connection's clients once. Every request that this package makes is safe to repeat.
type request func(ctx context.Context, conn *connection) error

// do sends a request, and retries it on passing faults.
func (c *Client) do(ctx context.Context, send request) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	var (
		backoff Backoff
		start   time.Time
		last    error
		renewed bool
	)
	for attempts := 1; ; attempts++ {
		x, err := c.attempt(ctx, conn, send)
		if attempts == 1 {
			start = x.started
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return gaveUp(ctx, last)
		case apierrors.IsUnauthorized(err) && conn.renews && !renewed:
			renewed = true
			continue
		case apierrors.IsUnauthorized(err):
			return &api.ConnectionError{
				Err: fmt.Errorf("the cluster at %s refused the credentials (Unauthorized); renew them", conn.host),
			}
		case c.retries == never, x.started.IsZero(), c.givesUpOnWebhook(err, start):
			return err
		case !api.IsPassing(err, c.retries == untilDeadline):
			return err
		case c.retries == briefly && attempts > 1 && time.Since(start) > patienceFor(err):
			if api.IsConnection(err) {
				c.outage.Store(&outage{err, time.Now()})
			}
			return err
		}
		last = err
		if backoff.sleepAtLeast(ctx, x.retryAfter) != nil {
			return gaveUp(ctx, last)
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
	return &api.GaveUpError{Cause: context.Cause(ctx), Last: last}
}

// attempt sends a request once, when a slot is free.
func (c *Client) attempt(ctx context.Context, conn *connection, send request) (*exchange, error) {
	x := &exchange{}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return x, context.Cause(ctx)
	}
	if last := c.outage.Load(); last != nil && c.retries != untilDeadline && time.Since(last.at) < patience {
		return x, last.err
	}
	timeout := attemptTimeout
	if !c.answered.Load() {
		timeout = firstContact
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	err := api.AsFinal(send(x.recordedIn(ctx), conn))
	code := api.StatusOf(err).Code
	switch {
	case err != nil && x.broken != nil:
		return x, api.CannotReach(conn.host, x.broken)
	case !x.answered: // client-go has refused to send it
		return x, err
	case err != nil && code == 0: // the answer could not be decoded
		return x, c.notKubernetes()
	case code < http.StatusInternalServerError:
		c.answered.Store(true)
		c.outage.Store(nil)
	}
	return x, err
}

func (c *Client) notKubernetes() error {
	return &api.ConnectionError{Err: fmt.Errorf("%s %w", c.Host(), api.ErrNotKubernetes)}
}
