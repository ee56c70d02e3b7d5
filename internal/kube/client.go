// Package kube is the only code that talks to a cluster.
package kube

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Client is one cluster's connection pool, discovery and request limit, shared
// by all resources. It connects on first use.
type Client struct {
	connect func() (*connection, error)
	slots   chan struct{}

	answered atomic.Bool            // whether the server has ever answered
	outage   atomic.Pointer[outage] // the last time that it did not

	resources  cache[schema.GroupVersion, []Resource]
	schemas    cache[schema.GroupVersion, kindSchemas]
	schemaless sync.Map // the kinds that have no schema
}

type connection struct {
	*rest.RESTClient
	host string
	// renews is true if a refused credential is replaced on the next request.
	renews bool
}

// New returns a client that has at most parallelism requests in flight.
func New(settings Settings, parallelism int, userAgent string) *Client {
	return &Client{
		slots:   make(chan struct{}, parallelism),
		connect: sync.OnceValues(func() (*connection, error) { return connect(settings, userAgent) }),
	}
}

func connect(settings Settings, userAgent string) (*connection, error) {
	config, err := settings.restConfig()
	if err != nil {
		return nil, &ConnectionError{Err: err}
	}
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	config.UserAgent = userAgent
	config.QPS = -1 // the server's flow control sets the pace
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		if strings.Contains(err.Error(), "PEM") {
			err = fmt.Errorf("%w (certificates and keys are PEM text, not base64)", err)
		}
		return nil, &ConnectionError{Err: fmt.Errorf("the connection arguments are not usable: %w", err)}
	}
	host := config.Host
	if address, err := url.Parse(host); err == nil {
		address.User = nil
		host = address.String()
	}
	return &connection{RESTClient: client, host: host, renews: config.ExecProvider != nil || config.BearerTokenFile != ""}, nil
}

// Host returns the cluster's address, or "" if there is none.
func (c *Client) Host() string {
	if conn, err := c.connect(); err == nil {
		return conn.host
	}
	return ""
}

// Parallelism returns how many requests may be in flight.
func (c *Client) Parallelism() int { return cap(c.slots) }
