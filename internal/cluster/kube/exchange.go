package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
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
type recordingTransport struct{ http.RoundTripper }

var errBroken = errors.New("the connection failed")

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	x := exchangeOf(request.Context())
	x.started = time.Now()
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		x.broken = err
		return nil, errBroken
	}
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
