package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// ApplyOrder groups the declared objects into waves, each of which is applied in parallel.
func (s Set) ApplyOrder() (order [][]Change, cycle error) {
	for _, step := range s.Steps() {
		inStep, err := s.WavesOf(step)
		order, cycle = append(order, inStep...), cmp.Or(cycle, err)
	}
	return order, cycle
}

// WavesOf is ApplyOrder for one of the Steps. All that its objects need is in it, or in an earlier one.
func (s Set) WavesOf(step []Change) (order [][]Change, cycle error) {
	declared := s.indexOf(step)
	after := make([][]int, len(step))
	for i, c := range step {
		for _, key := range s.references(c) {
			if earlier, found := declared.find(key); found {
				after[i] = append(after[i], earlier)
			}
		}
	}
	return waves(step, applyStage, after)
}

// references returns the objects that must be written before a change, as its document would name them.
func (s Set) references(c Change) []ident.Key {
	if c.Action == Succeed { // it exists, and is only labelled
		return nil
	}
	namespace := c.Desired.Key.Namespace // until the kind is known, the bundle's may not apply
	if c.Live.Served() {
		namespace = c.ID.Namespace
	}
	keys := slices.Clone(c.Desired.DependsOn)
	if c.Kind() != kinds.Namespace {
		keys = append(keys, namespaceKey(namespace))
	}
	if c.DefinedBy != nil {
		keys = append(keys, c.DefinedBy.Key, c.DefinedBy.Key.Unplaced())
	}
	for _, old := range s.Displaced(c) {
		keys = append(keys, old.ID)
	}
	return keys
}

// NeedsAny reports whether a change cannot be written before one of some others is.
// A Namespace or a CRD that exists already will do as it is. A workload must not start with its old
// configuration, unless it is a webhook's backend, whose repair may be what the others are waiting for.
func (s Set) NeedsAny(c Change, others []Change) bool {
	x, needed := s.indexOf(others), s.references(c)
	if kinds.IsWorkload(c.Kind()) && !s.servesWebhook(c) {
		needed = append(needed, kinds.ConfigurationOf(c.ID, c.Desired.Content)...)
	}
	return slices.ContainsFunc(needed, func(key ident.Key) bool {
		i, found := x.find(key)
		return found && (!kinds.ContainsObjects(others[i].Kind()) || !others[i].Live.Exists())
	})
}

func applyStage(c Change) kinds.Stage {
	stage := kinds.StageOf(c.Kind())
	if c.Action == Succeed { // first of all, so that the old instance of a replacement hands over whatever fails later
		return kinds.StageDefinitions - 1
	}
	if stage == kinds.StageCustom && c.Live.Presence == api.NotServed && c.DefinedBy == nil {
		return kinds.StageLateKinds
	}
	return stage
}

// Dependencies returns the declared objects that others name in depends-on,
// and for each document the objects that it names there and the bundle lacks.
func (s Set) Dependencies() (declared map[ident.Key]bool, external map[ident.Key][]ident.Key) {
	declared, external = map[ident.Key]bool{}, map[ident.Key][]ident.Key{}
	x := s.indexOf(s.Declared)
	for _, c := range s.Declared {
		for _, key := range c.Desired.DependsOn {
			if i, found := x.find(key); found {
				declared[s.Declared[i].ID] = true
			} else {
				external[c.ID] = append(external[c.ID], key)
			}
		}
	}
	return declared, external
}

// DeleteOrder is ApplyOrder backwards, for the objects to delete.
func (s Set) DeleteOrder() [][]Change {
	deletes := slices.Concat(With(Delete, s.Removed), s.Instances)
	x, after := s.indexOf(deletes), make([][]int, len(deletes))
	for i, c := range deletes {
		for _, key := range slices.Concat(c.entry().DependsOn, c.containers()) {
			if needed, found := x.find(key); found {
				after[needed] = append(after[needed], i)
			}
		}
	}
	// Entries of different ages can form a cycle that no body had. Any order of it will do.
	byStage, _ := waves(deletes, deleteStage, after)
	var order [][]Change
	for _, wave := range byStage { // stages come before steps: no wave may take an operator away from its objects
		order = append(order, lastStepFirst(wave)...)
	}
	return order
}

func deleteStage(c Change) kinds.Stage {
	stage := kinds.StageOf(c.Kind())
	switch {
	case stage == kinds.StageCustom: // first of all, while their operator and its webhooks still run
		return -kinds.StageAdmission - 1
	case isAggregatedRole(c): // losing a role that it gathers has its controller apply it, which could create it anew
		return -kinds.StageConfiguration
	default:
		return -stage
	}
}

func isAggregatedRole(c Change) bool {
	return c.Kind() == kinds.ClusterRole && c.Live.Exists() &&
		!fieldset.Of(c.Live.Meta.ManagedFields...).Field("aggregationRule").Empty()
}

func (s Set) indexOf(changes []Change) index {
	x := index{s.Policy.Config.Namespace, make(map[ident.Key]int, len(changes))}
	for i, c := range changes {
		x.positions[c.ID] = i
	}
	return x
}

// rank is a stage, and how many waves into it.
type rank struct {
	stage kinds.Stage
	depth int
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.depth, b.depth))
}

// waves puts each change in its stage, or just after the last one that it must follow. after holds their positions.
func waves(changes []Change, stageOf func(Change) kinds.Stage, after [][]int) (order [][]Change, cycle error) {
	ranks := map[int]rank{}
	var path []int
	var visit func(int) rank
	visit = func(i int) rank {
		own, known := ranks[i]
		if known {
			return own
		}
		own = rank{stage: stageOf(changes[i])}
		if start := slices.Index(path, i); start >= 0 {
			cycle = cmp.Or(cycle, describeCycle(changes, append(slices.Clone(path[start:]), i)))
			return own
		}
		path = append(path, i)
		for _, earlier := range after[i] {
			if other := visit(earlier); other.compare(own) >= 0 {
				own = rank{other.stage, other.depth + 1}
			}
		}
		path, ranks[i] = path[:len(path)-1], own
		return own
	}

	groups := map[rank][]Change{}
	for i, c := range changes {
		own := visit(i)
		groups[own] = append(groups[own], c)
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), rank.compare) {
		order = append(order, groups[key])
	}
	return order, cycle
}

func describeCycle(changes []Change, path []int) error {
	var names []string
	for _, i := range path {
		names = append(names, changes[i].String())
	}
	return Cyclic.Errorf("%s", strings.Join(names, "\n  -> needs "))
}
