package kube

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// slowLogin stands for client-go's exec transport: it heeds no context until the plugin has ended.
type slowLogin struct{ ends time.Time }

func (l slowLogin) RoundTrip(request *http.Request) (*http.Response, error) {
	<-time.After(time.Until(l.ends))
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// clientWithLogin returns a function that makes one request, with all of a Client's timeouts and retries.
func clientWithLogin(takes time.Duration) (*Client, func(context.Context, *Client) error) {
	c := New(Settings{}, 1, "test")
	c.connect = func() (*connection, error) { return &connection{host: "test"}, nil }
	config := &rest.Config{ExecProvider: &clientcmdapi.ExecConfig{
		Command: "login", Args: []string{"canary"}, Env: []clientcmdapi.ExecEnvVar{{Name: "A", Value: "canary"}},
	}}
	transport := recordingTransport{withLoginTimeout(c.stop, config, slowLogin{time.Now().Add(takes)}), &serverClock{}}
	return c, func(ctx context.Context, c *Client) error {
		return c.do(ctx, func(ctx context.Context, _ *connection) error {
			response, err := transport.RoundTrip((&http.Request{}).WithContext(ctx))
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	}
}

func TestASlowLoginSucceeds(t *testing.T) {
	if loginTimeout <= attemptTimeout {
		t.Error("a slow server would be taken for a slow login")
	}
	for _, takes := range []time.Duration{0, firstContact + time.Second, loginTimeout - time.Second} {
		synctest.Test(t, func(t *testing.T) {
			c, send := clientWithLogin(takes)
			if err := send(t.Context(), c); err != nil {
				t.Errorf("after %s: %v", takes, err)
			}
		})
	}
}

func TestALoginThatHangsFailsOnceForAllRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		c, send := clientWithLogin(time.Hour)
		for _, client := range []*Client{c, c.Persistently()} {
			err := send(t.Context(), client)
			if !api.IsConnection(err) || time.Since(start) != loginTimeout {
				t.Fatalf("got %v after %s", err, time.Since(start))
			}
			if text := err.Error(); !strings.Contains(text, `command "login"`) || strings.Contains(text, "canary") {
				t.Errorf("got %s", text)
			}
		}
		<-time.After(time.Hour)
		if err := send(t.Context(), c); err != nil {
			t.Errorf("once the login has ended: %v", err)
		}
	})
}

func TestAnInterruptEndsTheWaitForALogin(t *testing.T) {
	for _, after := range []time.Duration{time.Second, firstContact + time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			c, send := clientWithLogin(time.Hour)
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(after, func() {
				cancel()
				c.Interrupt()
			})
			if err := send(ctx, c); !errors.Is(err, context.Canceled) || time.Since(start) != after {
				t.Errorf("got %v after %s", err, time.Since(start))
			}
			<-time.After(time.Hour) // for the call that was left behind
		})
	}
}
