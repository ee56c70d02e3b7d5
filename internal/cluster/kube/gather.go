package kube

import (
	"sync"
	"time"
)

// Gathering lets bundles that Terraform works on side by side share their lists. Those that arrive together form a
// group, which makes no request until its last member has joined. So every list is newer than Terraform's call for
// each member, and shows the work of the resources that the member depends on. The zero Gathering is ready for use.
type Gathering struct {
	mu      sync.Mutex
	forming *group
	working int // members of earlier groups that have not left
	moves   int // how often a bundle has come or gone
}

// Pace says how long a group waits for more members.
type Pace struct {
	// Gap is how long no bundle must have joined or left, for the group to be complete.
	Gap time.Duration
	// Patience is how long to wait for earlier groups, since Terraform starts another bundle for each that ends.
	Patience time.Duration
}

// largestGroup keeps a selector that names every member well within the length of a URL.
const largestGroup = 50

// Join waits until the bundle's group is complete. The client that it returns reads from the group's lists, until
// something is written with it. leave is to be called when Terraform is about to get its answer.
func (g *Gathering) Join(c *Client, bundleID string, pace Pace) (shared *Client, leave func()) {
	g.mu.Lock()
	isFirst := g.forming == nil || len(g.forming.bundleIDs) == largestGroup
	if isFirst {
		g.forming = &group{complete: make(chan struct{})}
	}
	joined := g.forming
	joined.bundleIDs = append(joined.bundleIDs, bundleID)
	g.moves++
	g.mu.Unlock()

	if isFirst {
		g.awaitMembers(joined, pace)
	}
	<-joined.complete
	return c.ForBundle(bundleID).inGroup(joined), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.working--
		g.moves++
	}
}

func (g *Gathering) awaitMembers(forming *group, pace Pace) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for start := time.Now(); g.forming == forming; {
		moves := g.moves
		g.mu.Unlock()
		time.Sleep(pace.Gap)
		g.mu.Lock()
		expectsMore := g.moves != moves || (g.working > 0 && time.Since(start) < pace.Patience)
		if !expectsMore && g.forming == forming {
			g.forming = nil
		}
	}
	g.working += len(forming.bundleIDs)
	close(forming.complete)
}
