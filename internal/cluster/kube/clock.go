package kube

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock follows the Date header of the server's answers. Objects' timestamps are in the server's time,
// which this machine's may differ from. The header has whole seconds, so the clock is up to one behind.
type serverClock struct{ last atomic.Pointer[reading] }

type reading struct{ date, received time.Time }

func (c *serverClock) set(response *http.Response) {
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.last.Store(&reading{date, time.Now()})
	}
}

// Time returns the server's time, or the zero time if it has not answered yet.
func (c *Client) Time() time.Time {
	conn, err := c.connect()
	if err != nil || conn.clock.last.Load() == nil {
		return time.Time{}
	}
	last := conn.clock.last.Load()
	return last.date.Add(time.Since(last.received))
}

// AwaitEndOfSecond returns once no object can get the timestamp of a second that has begun.
func (c *Client) AwaitEndOfSecond(ctx context.Context, second time.Time) {
	left := second.Truncate(time.Second).Add(time.Second).Sub(c.Time())
	select {
	case <-time.After(min(left, time.Second)):
	case <-ctx.Done():
	}
}
