package kube

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// A list across the cluster can stand in for many narrow requests. It is only a shortcut: its length is limited by
// what it replaces, and if it is refused, fails or is cut short, the narrow requests are made after all.

// group is some bundles, and the lists that they share. The lists are freed with the last member's client.
type group struct {
	bundleIDs []string
	complete  chan struct{}

	lists cache[listKey, partialList]
	kinds cache[struct{}, knownKinds]
}

type listKey struct {
	resource schema.GroupVersionResource
	selector string
}

// member is one bundle's place in a group.
type member struct {
	*group
	// hasWritten ends the sharing, because a write can affect objects of any kind and no earlier list shows that.
	hasWritten atomic.Bool
}

func (c Client) inGroup(g *group) *Client {
	c.member = &member{group: g}
	return &c
}

// sharingMember returns nil if the client shares no lists.
func (c *Client) sharingMember() *member {
	if c.member == nil || c.member.hasWritten.Load() {
		return nil
	}
	return c.member
}

// WithoutSharedLists returns a client that reads nothing from a list which has already been made.
func (c Client) WithoutSharedLists() *Client {
	c.member, c.breadth = nil, 0
	return &c
}

// ForBundle returns a client whose Observe first looks among the objects that carry a bundle's id.
func (c Client) ForBundle(id string) *Client {
	c.bundleID = id
	return &c
}

// ListingWidely returns a client for listing the same kinds in several namespaces, or for several bundles of a group.
// A kind with few objects is then listed just once, across the cluster. Outside a group, those lists begin from now.
func (c Client) ListingWidely(namespaces int) *Client {
	if c.sharingMember() == nil {
		c.member = &member{group: &group{}}
	}
	c.breadth = 0
	if bundles := len(c.member.bundleIDs); bundles > 1 || namespaces >= worthAClusterWideList {
		c.breadth = max(bundles, namespaces)
	}
	return &c
}

// WideListPatience is how long a client from ListingWidely tries a cluster-wide list before it makes the narrow one.
const WideListPatience = 5 * time.Second

// wideList lists a kind across the cluster, up to a limit. It returns nothing unless the client is from ListingWidely.
func (c *Client) wideList(ctx context.Context, resource api.Resource) partialList {
	const objectsPerListSaved = 50
	m := c.sharingMember()
	if m == nil || c.breadth == 0 {
		return partialList{}
	}
	ctx, cancel := context.WithTimeout(ctx, WideListPatience)
	defer cancel()
	return c.listForGroup(ctx, m.group, resource, Filter{Limit: objectsPerListSaved * c.breadth})
}

// partialList is a list that may have failed, or have been filtered or cut short.
type partialList struct {
	items []*api.Meta
	// complete is true if it has every object of its scope, and so proves that any other is absent.
	complete bool
	// cutAt is the limit, if the list reached that.
	cutAt int
	// writes is how many writes of its kind this client had made when the list began.
	writes int64
}

// tryList returns no error, because the narrower requests that follow will report it. It remembers a forbidden list.
func (c *Client) tryList(ctx context.Context, scope api.Scope, filter Filter) partialList {
	if _, wasRefused := c.refusedLists.Load(scope); wasRefused {
		return partialList{}
	}
	listed := partialList{writes: c.writesOf(scope.GroupKind()).Load()}
	all, err := listPages(ctx, c.Briefly().GivingUpOn(anyWebhook), scope, filter, metaPage)
	if apierrors.IsForbidden(err) {
		c.refusedLists.Store(scope, true)
	}
	listed.items = all.items
	if len(all.items) == filter.Limit {
		listed.cutAt = filter.Limit
	}
	// An aggregated API or a proxy may serve a kind only by namespace, and answer 404 for the whole cluster.
	listed.complete = all.found && listed.cutAt == 0 && filter.Labels == ""
	return listed
}

// listForGroup lists a kind across the cluster once for all members. It returns nothing
// if this client has written an object of the kind since that list began.
func (c *Client) listForGroup(ctx context.Context, g *group, resource api.Resource, filter Filter) partialList {
	writes := c.writesOf(resource.GroupKind()).Load()
	key := listKey{resource.GroupVersion().WithResource(resource.Plural), filter.Labels}
	isLongEnough := func(listed partialList) bool { return listed.cutAt == 0 || listed.cutAt >= filter.Limit }
	listed, err := g.lists.get(ctx, key, isLongEnough, func() (partialList, error) {
		return c.tryList(ctx, resource.In(""), filter), nil
	})
	if err != nil || listed.writes < writes {
		return partialList{}
	}
	return listed
}

// knownKinds is a catalog, and how many CRDs and APIServices had been written when it was fetched.
type knownKinds struct {
	catalog Catalog
	writes  int64
}

// EveryKind is Catalog, which the members of a group ask for only once. The result must not be changed.
func (c *Client) EveryKind(ctx context.Context) (Catalog, error) {
	m := c.sharingMember()
	if m == nil {
		return c.Catalog(ctx)
	}
	countWrites := func() int64 { return c.writesOf(kinds.CRD).Load() + c.writesOf(kinds.APIService).Load() }
	writes := countWrites()
	isCurrent := func(known knownKinds) bool { return known.writes >= writes }
	known, err := m.kinds.get(ctx, struct{}{}, isCurrent, func() (known knownKinds, err error) {
		known.writes = countWrites()
		known.catalog, err = c.Catalog(ctx)
		return known, err
	})
	return known.catalog, err
}

// writesOf counts the writes of a kind that any client of the pool has made.
func (p *pool) writesOf(kind schema.GroupKind) *atomic.Int64 {
	count, _ := p.writeCounts.LoadOrStore(kind, new(atomic.Int64))
	return count.(*atomic.Int64)
}

// noteWrite is called after every write, since even one that failed may have arrived.
func (c *Client) noteWrite(ref api.Ref) {
	c.writesOf(ref.GroupKind()).Add(1)
	if m := c.sharingMember(); m != nil {
		m.hasWritten.Store(true)
	}
}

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
