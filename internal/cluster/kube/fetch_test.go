package kube

import (
	"net/http"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

func expectAll(t *testing.T, observed map[api.Target]api.Observation, want api.Presence, targets ...api.Target) {
	t.Helper()
	for _, target := range targets {
		if live := observed[target]; live.Presence != want {
			t.Errorf("%s has the presence %d (%v), want %d", target.Key, live.Presence, live.Err, want)
		}
	}
}

func TestObservingTakesTheWidestListThatIsAllowedAndWorthIt(t *testing.T) {
	const ok, forbidden = http.StatusOK, http.StatusForbidden
	const missing, broken = http.StatusNotFound, http.StatusInternalServerError
	for name, c := range map[string]struct {
		namespaces, each int
		listStatus       func(string) int
		first, again     string
	}{
		"many namespaces":      {50, 2, nil, "cluster:1", "cluster:1"},
		"more than a page":     {300, 2, nil, "cluster:2", "cluster:2"},
		"one namespace":        {1, 50, nil, "namespace:1", "namespace:1"},
		"a tiny bundle":        {2, 2, nil, "get:4", "get:4"},
		"lists by namespace":   {6, 10, answers(forbidden, ok), "cluster:1 namespace:6", "namespace:6"},
		"no lists":             {6, 10, answers(forbidden, forbidden), "cluster:1 get:60 namespace:6", "get:60"},
		"no lists, spread out": {50, 2, answers(forbidden, forbidden), "cluster:1 get:100", "get:100"},
		"a list that fails":    {6, 10, answers(broken, ok), "cluster:2 namespace:6", "cluster:2 namespace:6"},
		"a list not found":     {6, 10, answers(missing, ok), "cluster:2 namespace:6", "cluster:2 namespace:6"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeServer(t)
			f.fill("team", 1, 1000, "other")
			targets := f.fill("team", c.namespaces, c.each, "ours")
			f.listStatus = c.listStatus
			for _, want := range []string{c.first, c.again} {
				expectAll(t, f.ForBundle("ours").Observe(t.Context(), targets...), api.Present, targets...)
				f.expect(t, "observing", want)
			}
			if f.sent > 2*len(targets) {
				t.Errorf("%d objects were listed for the sake of %d", f.sent, len(targets))
			}
		})
	}
}

func TestAListByLabelProvesNoAbsence(t *testing.T) {
	f := newFakeServer(t)
	present := append(f.fill("team", 10, 1, "ours"), f.add("a", "unlabelled", ""), f.add("b", "taken", "other"))
	gone := configMap("c", "gone")
	observed := f.ForBundle("ours").Observe(t.Context(), append(present, gone)...)
	expectAll(t, observed, api.Present, present...)
	expectAll(t, observed, api.Absent, gone)
	f.expect(t, "observing", "cluster:1 get:3")
}

func TestOnlyAWholeListProvesAbsence(t *testing.T) {
	gone := newFakeServer(t).fill("team", 10, 1, "")
	for crowd, want := range map[int]string{10: "cluster:1", 5000: "cluster:1 get:11"} {
		f := newFakeServer(t)
		f.fill("crowd", 1, crowd, "")
		last := f.add("team-0", "last", "")
		observed := f.Observe(t.Context(), append(gone, last)...)
		expectAll(t, observed, api.Absent, gone...)
		expectAll(t, observed, api.Present, last)
		f.expect(t, "observing", want)
		if f.sent > 250 {
			t.Errorf("%d objects were listed for the sake of 11", f.sent)
		}
	}
}

func TestOnlyNewObjectsAreTakenToBeAbsentWithTheirNamespace(t *testing.T) {
	f := newFakeServer(t)
	namespace := api.Target{Key: ident.Key{Kind: "Namespace", Name: "gone"}, Version: "v1"}
	leftBehind, elsewhere := f.add("gone", "a", ""), f.add("other", "a", "")

	observed := f.ObserveNew(t.Context(), namespace, leftBehind, elsewhere)
	expectAll(t, observed, api.Absent, namespace, leftBehind)
	expectAll(t, observed, api.Present, elsewhere)
	f.expect(t, "observing new objects", "get:2")
	expectAll(t, f.Observe(t.Context(), namespace, leftBehind), api.Present, leftBehind)
}
