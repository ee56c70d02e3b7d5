package kube

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// A list across the cluster can stand in for many narrow requests. It is only ever a shortcut: it is bounded by the
// size of what it replaces, and if it is refused, fails or is cut short, the narrow requests are made after all.

// group is the bundles that share lists, and those lists. They go when the last member's client does.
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

// selector picks the objects of all members.
func (g *group) selector() string {
	return marks.IDLabel + " in (" + strings.Join(g.bundleIDs, ",") + ")"
}

// member is one bundle's place in a group.
type member struct {
	*group
	// hasWritten ends the sharing: a write has effects on other kinds too, which no earlier list shows.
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

// WideListPatience is the longest that ListingWidely delays a list which has to be made after all.
const WideListPatience = 5 * time.Second

// wideList returns all the objects of a kind, if the client is ListingWidely and they are few.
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

// filterWideList answers a list without a request of its own, if it can.
func (c *Client) filterWideList(ctx context.Context, scope api.Scope, filter Filter) (metas []*api.Meta, ok bool) {
	selector, err := labels.Parse(filter.Labels)
	if err != nil || filter.Fields != "" || filter.Limit > 0 {
		return nil, false
	}
	all := c.wideList(ctx, scope.Resource)
	if !all.complete {
		return nil, false
	}
	for _, meta := range all.items {
		isInScope := scope.Namespace == "" || meta.Namespace == scope.Namespace
		if isInScope && selector.Matches(labels.Set(meta.Labels)) {
			metas = append(metas, meta)
		}
	}
	return metas, true
}

// partialList is as much of a list as could be had.
type partialList struct {
	items []*api.Meta
	// complete is true if it has every object of its scope, and so proves that any other is absent.
	complete bool
	// cutAt is the limit, if the list reached that.
	cutAt int
	// writes is how many writes of its kind this client had made when the list began.
	writes int64
}

// tryList leaves what goes wrong for narrower requests to report. It asks only once for a list that is forbidden.
func (c *Client) tryList(ctx context.Context, scope api.Scope, filter Filter) partialList {
	if _, wasRefused := c.refusedLists.Load(scope); wasRefused {
		return partialList{}
	}
	listed := partialList{writes: c.writes.of(scope.GroupKind()).Load()}
	all, err := c.Briefly().GivingUpOn(anyWebhook).listMeta(ctx, scope, filter)
	if apierrors.IsForbidden(err) {
		c.refusedLists.Store(scope, true)
	}
	if listed.items = all.items; len(all.items) == filter.Limit {
		listed.cutAt = filter.Limit
	}
	// An aggregated API or a proxy may serve a kind only by namespace, and answer 404 for the whole cluster.
	listed.complete = err == nil && !all.notFound && listed.cutAt == 0 && filter.Labels == ""
	return listed
}

// listForGroup lists a kind across the cluster once for all members. It returns nothing
// if this client has written an object of the kind since that list began.
func (c *Client) listForGroup(ctx context.Context, g *group, resource api.Resource, filter Filter) partialList {
	writes := c.writes.of(resource.GroupKind()).Load()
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

// knownKinds is what discovery said after a number of writes that could change it.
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
	countWrites := func() int64 { return c.writes.of(kinds.CRD).Load() + c.writes.of(kinds.APIService).Load() }
	writes := countWrites()
	isCurrent := func(known knownKinds) bool { return known.writes >= writes }
	known, err := m.kinds.get(ctx, struct{}{}, isCurrent, func() (known knownKinds, err error) {
		known.writes = countWrites()
		known.catalog, err = c.Catalog(ctx)
		return known, err
	})
	return known.catalog, err
}

// writeCounts holds how many writes a client has made of each kind.
type writeCounts struct{ byKind sync.Map }

func (w *writeCounts) of(kind schema.GroupKind) *atomic.Int64 {
	count, _ := w.byKind.LoadOrStore(kind, new(atomic.Int64))
	return count.(*atomic.Int64)
}

// noteWrite is called when a write has ended, however it did: one that failed may have arrived all the same.
func (c *Client) noteWrite(ref api.Ref) {
	c.writes.of(ref.GroupKind()).Add(1)
	if m := c.sharingMember(); m != nil {
		m.hasWritten.Store(true)
	}
}
