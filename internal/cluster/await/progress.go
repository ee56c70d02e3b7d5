package await

import (
	"container/list"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// namesShown is how many objects a progress report names.
const namesShown = 3

// tracker reports the progress of one wait, in constant time for each event.
type tracker struct {
	progress Progress

	mu       sync.Mutex
	waiting  list.List // of api.Ref, in the order for display
	elements map[api.Ref]*list.Element
	reported bool
}

func newTracker(targets []Target, progress Progress) *tracker {
	t := &tracker{progress: progress, elements: map[api.Ref]*list.Element{}}
	byName := func(a, b Target) int { return a.Ref.Identity().Compare(b.Ref.Identity()) }
	for _, target := range slices.SortedFunc(slices.Values(targets), byName) {
		t.elements[target.Ref] = t.waiting.PushBack(target.Ref)
	}
	return t
}

func (t *tracker) update(s observed) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.status.Ready() {
		t.waiting.Remove(t.elements[s.Ref])
	} else if t.reported {
		return
	}
	var names []string
	for e := t.waiting.Front(); e != nil && len(names) < namesShown; e = e.Next() {
		names = append(names, e.Value.(api.Ref).Identity().String())
	}
	t.reported = true
	t.progress(t.waiting.Len(), report.FirstOf(names, t.waiting.Len()))
}
