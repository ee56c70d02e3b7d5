package kube

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

func TestWhoSharesAGroup(t *testing.T) {
	const ms = time.Millisecond
	type bundle struct{ comes, works time.Duration }
	for name, c := range map[string]struct {
		bundles []bundle
		want    string // each one's group, and when that was complete
	}{
		"a lone bundle waits one gap":    {[]bundle{{0, 0}}, "[[0] 10ms]"},
		"each arrival extends the wait":  {[]bundle{{0, 0}, {5 * ms, 0}}, "[[0 1] 20ms [0 1] 20ms]"},
		"a later one gets its own lists": {[]bundle{{0, 0}, {15 * ms, 0}}, "[[0] 10ms [1] 25ms]"},
		"one waits for another's replacement": {
			[]bundle{{0, 40 * ms}, {15 * ms, 0}, {52 * ms, 0}}, "[[0] 10ms [1 2] 65ms [1 2] 65ms]",
		},
		"but not for long": {[]bundle{{0, time.Hour}, {15 * ms, 0}}, "[[0] 10ms [1] 115ms]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var g Gathering
			start := time.Now()
			got := fmt.Sprint(parallel.Map(len(c.bundles), c.bundles, func(b bundle) string {
				time.Sleep(b.comes)
				id := fmt.Sprint(slices.Index(c.bundles, b))
				shared, leave := g.Join(&Client{}, id, Pace{Gap: 10 * ms, Patience: 100 * ms})
				defer leave()
				defer time.Sleep(b.works)
				return fmt.Sprint(shared.member.bundleIDs, " ", time.Since(start))
			}))
			if got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}

func TestACrowdFormsSeveralGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gathering
		sizes := parallel.Map(largestGroup+1, make([]string, largestGroup+1), func(id string) int {
			shared, leave := g.Join(&Client{}, id, Pace{Gap: time.Millisecond})
			defer leave()
			return len(shared.member.bundleIDs)
		})
		if slices.Min(sizes) != 1 || slices.Max(sizes) != largestGroup {
			t.Errorf("the sizes are %v", sizes)
		}
	})
}

// newGroup returns the clients of the bundles b0, b1 and so on.
func (f *fakeServer) newGroup(size int) (members []*Client) {
	g := &group{}
	for i := range size {
		g.bundleIDs = append(g.bundleIDs, fmt.Sprint("b", i))
		members = append(members, f.ForBundle(g.bundleIDs[i]).inGroup(g))
	}
	return members
}

func TestAGroupListsItsOwnObjectsOnce(t *testing.T) {
	f := newFakeServer(t)
	f.fill("crowd", 1, 1000, "other")
	var targets []api.Target
	for i := range 5 {
		targets = append(targets, f.add("team", fmt.Sprint(i), fmt.Sprint("b", i)))
	}
	members := f.newGroup(5)
	for i, member := range members {
		expectAll(t, member.Observe(t.Context(), targets[i]), api.Present, targets[i])
	}
	f.expect(t, "five bundles", "cluster:1")
	if f.sent != 5 {
		t.Errorf("%d objects were listed", f.sent)
	}

	if err := members[0].Delete(t.Context(), configMaps.In("team").Named("1"), &api.Meta{}); err != nil {
		t.Fatal(err)
	}
	expectAll(t, members[1].Observe(t.Context(), targets[1]), api.Absent, targets[1])
}

func expectListed(t *testing.T, c *Client, what string, scope api.Scope, filter Filter, n int) {
	t.Helper()
	if listed, err := c.ListMeta(t.Context(), scope, filter); len(listed) != n || err != nil {
		t.Errorf("%s: listed %d objects (%v), want %d", what, len(listed), err, n)
	}
}

func TestAWideListAnswersNarrowerLists(t *testing.T) {
	for name, c := range map[string]struct {
		namespaces, crowd int
		listStatus        func(string) int
		want              string
	}{
		"many namespaces":     {10, 10, nil, "cluster:1"},
		"a few":               {2, 10, nil, "namespace:4"},
		"a kind that is many": {10, 5000, nil, "cluster:1 namespace:20"},
		"a refusal":           {10, 10, answers(http.StatusForbidden, http.StatusOK), "cluster:1 namespace:20"},
		"a list not found":    {10, 10, answers(http.StatusNotFound, http.StatusOK), "cluster:1 namespace:20"},
	} {
		f := newFakeServer(t)
		f.fill("crowd", 1, c.crowd, "")
		f.fill("team", c.namespaces, 2, "ours")
		f.fill("team", c.namespaces, 1, "other")
		f.listStatus = c.listStatus
		wide := f.ListingWidely(c.namespaces)
		for i := range c.namespaces {
			scope := configMaps.In(fmt.Sprint("team-", i))
			expectListed(t, wide, name, scope, Filter{}, 3)
			expectListed(t, wide, name, scope, Filter{Labels: "kubeyaml/id=ours"}, 2)
		}
		f.expect(t, name, c.want)
		if f.sent > 55*c.namespaces {
			t.Errorf("%s: %d objects were listed", name, f.sent)
		}
	}
}

func TestWhatEndsTheUseOfAWideList(t *testing.T) {
	write := func(c *Client, ref api.Ref) {
		if err := c.Delete(t.Context(), ref, &api.Meta{}); err != nil {
			t.Fatal(err)
		}
	}
	ofThisKind, ofAnother := configMaps.In("elsewhere").Named("any"), namespaces.In("").Named("any")
	for name, c := range map[string]struct {
		then     func(f *fakeServer, ours, theirs *Client) *Client
		seesNews bool
	}{
		"nothing": {func(_ *fakeServer, ours, _ *Client) *Client { return ours }, false},
		"another member's write of another kind": {func(_ *fakeServer, ours, theirs *Client) *Client {
			write(theirs, ofAnother)
			return ours
		}, false},
		"anyone's write of the kind": {func(f *fakeServer, ours, _ *Client) *Client {
			write(f.Client, ofThisKind)
			return ours
		}, true},
		"any write of its own": {func(_ *fakeServer, ours, _ *Client) *Client {
			write(ours, ofAnother)
			return ours.ListingWidely(10)
		}, true},
		"asking without shared lists": {func(_ *fakeServer, ours, _ *Client) *Client {
			return ours.WithoutSharedLists().ListingWidely(10)
		}, true},
		"a later group": {func(f *fakeServer, _, _ *Client) *Client {
			return f.newGroup(2)[0].ListingWidely(1)
		}, true},
	} {
		f := newFakeServer(t)
		members := f.newGroup(2)
		ours, theirs := members[0].ListingWidely(1), members[1].ListingWidely(1)
		expectListed(t, theirs, name, configMaps.In("team"), Filter{}, 0)
		news := f.add("team", "news", "")
		if sees := c.then(f, ours, theirs).Observe(t.Context(), news)[news].Exists(); sees != c.seesNews {
			t.Errorf("after %s, a new object is seen: %t", name, sees)
		}
	}
}
