package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// exchange is what happened on the wire during one request. client-go's dynamic and metadata clients
// do not pass that on, so it travels in the request's context.
type exchange struct {
	started    time.Time // zero if the request was never sent
	answered   bool
	broken     error // why no whole answer arrived
	retryAfter time.Duration
	warnings   []string
}

type exchangeKey struct{}

func (x *exchange) recordedIn(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// recordingTransport fills the exchange in. It also hides the two signs on which client-go repeats a request by
// itself, a Retry-After header and a reset connection, because Client.do decides what is retried and for how long.
type recordingTransport struct {
	http.RoundTripper
	clock *serverClock
}

var errBroken = errors.New("the connection failed")

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	x := exchangeOf(request.Context())
	x.started = time.Now()
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		x.broken = err
		return nil, errBroken
	}
	t.clock.set(response)
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // Kubernetes never sends a date
	x.answered, x.retryAfter = true, time.Duration(seconds)*time.Second
	response.Header.Del("Retry-After")
	response.Body = recordingBody{response.Body, x}
	return response, nil
}

type recordingBody struct {
	io.ReadCloser
	exchange *exchange
}

func (b recordingBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		b.exchange.broken = err
	}
	return n, err
}

type warningRecorder struct{}

func (warningRecorder) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	x := exchangeOf(ctx)
	x.warnings = append(x.warnings, text)
}

// loginTimeout leaves a person time to sign in through a browser. It must be longer than attemptTimeout,
// which ends any wait for the network, so that a request which lasts this long can only be waiting for credentials.
const loginTimeout = 2 * time.Minute

// loginTransport gives up on a request that waits too long for its credentials. client-go runs an exec plugin
// inside RoundTrip, with no context and no way to end it, so the call is left behind. It sends nothing later,
// because its context has ended.
type loginTransport struct {
	next    http.RoundTripper
	source  string // of the credentials, for the error
	timeout time.Duration
	stop    context.Context // ends when the user interrupts

	overdue atomic.Pointer[<-chan struct{}] // closed when the last call that ran out of time returns
}

// withLoginTimeout wraps a transport whose credentials have to be fetched.
func withLoginTimeout(stop context.Context, config *rest.Config, next http.RoundTripper) http.RoundTripper {
	t := &loginTransport{next: next, timeout: loginTimeout, stop: stop}
	switch {
	case config.ExecProvider != nil: // Only the command is named, as its arguments may hold secrets.
		t.source = fmt.Sprintf("the exec command %q", config.ExecProvider.Command)
	case config.AuthProvider != nil:
		t.source = fmt.Sprintf("the auth-provider %q", config.AuthProvider.Name)
	default:
		return next
	}
	return t
}

func (t *loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.isStuck() { // Otherwise each request would wait the full time for the same login.
		return nil, t.timedOut()
	}
	ctx := request.Context()
	request = request.Clone(ctx) // client-go adds its header to the request that it is given
	var response *http.Response
	done, result := parallel.Start(func() (err error) {
		response, err = t.next.RoundTrip(request) //nolint:bodyclose // the caller closes it, or its context does
		return err
	})

	ended, timeout := ctx.Done(), time.After(t.timeout)
	var stopped <-chan struct{}
	for {
		select {
		case <-done:
			return response, result()
		case <-timeout:
			t.overdue.Store(&done)
			return nil, t.timedOut()
		case <-stopped:
			return nil, context.Canceled
		case <-ended:
			if errors.Is(ctx.Err(), context.Canceled) {
				return nil, ctx.Err()
			}
			// The request's deadline is for the server. After a slow login the request fails, and is sent again.
			ended, stopped = nil, t.stop.Done()
		}
	}
}

func (t *loginTransport) isStuck() bool {
	done := t.overdue.Load()
	if done == nil {
		return false
	}
	select {
	case <-*done:
		return false
	default:
		return true
	}
}

// timedOut starts with client-go's words for a failed plugin, by which IsPassing knows not to retry.
func (t *loginTransport) timedOut() error {
	return fmt.Errorf("getting credentials: %s has not finished after %s. It may be waiting for a login, and its "+
		"prompts are not shown here; sign in first, for example by running kubectl, and try again", t.source, t.timeout)
}
