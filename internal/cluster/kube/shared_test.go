package kube

import (
	"context"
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
				ctx, leave := g.Join(t.Context(), id, Pace{Gap: 10 * ms, Patience: 100 * ms})
				defer leave()
				defer time.Sleep(b.works)
				return fmt.Sprint(memberOf(ctx).bundleIDs, " ", time.Since(start))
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
			ctx, leave := g.Join(t.Context(), id, Pace{Gap: time.Millisecond})
			defer leave()
			return len(memberOf(ctx).bundleIDs)
		})
		if slices.Min(sizes) != 1 || slices.Max(sizes) != largestGroup {
			t.Errorf("the sizes are %v", sizes)
		}
	})
}

// newGroup returns the contexts of the bundles b0, b1 and so on.
func newGroup(t *testing.T, size int) (members []context.Context) {
	g := &group{}
	for i := range size {
		g.bundleIDs = append(g.bundleIDs, fmt.Sprint("b", i))
		members = append(members, withMember(ForBundle(t.Context(), g.bundleIDs[i]), &member{group: g}))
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
	members := newGroup(t, 5)
	for i, ctx := range members {
		expectAll(t, f.Observe(ctx, targets[i]), api.Present, targets[i])
	}
	if f.expect(t, "five bundles", "cluster:1"); f.sent != 5 {
		t.Errorf("%d objects were listed", f.sent)
	}

	if err := f.Delete(members[0], configMaps.In("team").Named("1"), &api.Meta{}); err != nil {
		t.Fatal(err)
	}
	expectAll(t, f.Observe(members[1], targets[1]), api.Absent, targets[1])
}

func (f *fakeServer) expectListed(ctx context.Context, t *testing.T, what string, scope api.Scope, filter Filter, n int) {
	t.Helper()
	if listed, err := f.ListMeta(ctx, scope, filter); len(listed) != n || err != nil {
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
		ctx := ListingWidely(t.Context(), c.namespaces)
		for i := range c.namespaces {
			scope := configMaps.In(fmt.Sprint("team-", i))
			f.expectListed(ctx, t, name, scope, Filter{}, 3)
			f.expectListed(ctx, t, name, scope, Filter{Labels: "kubeyaml/id=ours"}, 2)
		}
		if f.expect(t, name, c.want); f.sent > 55*c.namespaces {
			t.Errorf("%s: %d objects were listed", name, f.sent)
		}
	}
}

func TestWhatEndsTheUseOfAWideList(t *testing.T) {
	write := func(f *fakeServer, ctx context.Context, ref api.Ref) {
		if err := f.Delete(ctx, ref, &api.Meta{}); err != nil {
			t.Fatal(err)
		}
	}
	ofThisKind, ofAnother := configMaps.In("elsewhere").Named("any"), namespaces.In("").Named("any")
	for name, c := range map[string]struct {
		then     func(f *fakeServer, ours, theirs context.Context) context.Context
		seesNews bool
	}{
		"nothing": {func(_ *fakeServer, ours, _ context.Context) context.Context { return ours }, false},
		"another member's write of another kind": {func(f *fakeServer, ours, theirs context.Context) context.Context {
			write(f, theirs, ofAnother)
			return ours
		}, false},
		"anyone's write of the kind": {func(f *fakeServer, ours, _ context.Context) context.Context {
			write(f, t.Context(), ofThisKind)
			return ours
		}, true},
		"any write of its own": {func(f *fakeServer, ours, _ context.Context) context.Context {
			write(f, ours, ofAnother)
			return ListingWidely(ours, 10)
		}, true},
		"asking afresh": {func(_ *fakeServer, ours, _ context.Context) context.Context {
			return ListingWidely(Afresh(ours), 10)
		}, true},
		"a later group": {func(*fakeServer, context.Context, context.Context) context.Context {
			return ListingWidely(newGroup(t, 2)[0], 1)
		}, true},
	} {
		f, members := newFakeServer(t), newGroup(t, 2)
		ours, theirs := ListingWidely(members[0], 1), ListingWidely(members[1], 1)
		f.expectListed(theirs, t, name, configMaps.In("team"), Filter{}, 0)
		news := f.add("team", "news", "")
		if sees := f.Observe(c.then(f, ours, theirs), news)[news].Exists(); sees != c.seesNews {
			t.Errorf("after %s, a new object is seen: %t", name, sees)
		}
	}
}
