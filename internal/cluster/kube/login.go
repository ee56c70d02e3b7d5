package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// loginTimeout leaves a person time to sign in through a browser. It must be longer than attemptTimeout:
// the network heeds that one, so a request that outlasts it can only be waiting for credentials.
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
	case config.ExecProvider != nil: // its arguments and its environment may hold secrets
		t.source = fmt.Sprintf("the exec command %q", config.ExecProvider.Command)
	case config.AuthProvider != nil:
		t.source = fmt.Sprintf("the auth-provider %q", config.AuthProvider.Name)
	default:
		return next
	}
	return t
}

func (t *loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.isStuck() { // or each request would wait its own time for the same login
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
