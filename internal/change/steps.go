package change

import (
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Steps groups the declared objects by hook phase, weight and sync wave. Each step is written and ready before the
// next begins. A bundle with neither hooks nor waves has one.
func (s Set) Steps() [][]Change {
	own := make([]hooks.Step, len(s.Declared))
	for i, c := range s.Declared {
		own[i] = hooks.StepOf(c.Desired.Content, s.occasion())
		if c.Desired.Withheld() {
			own[i] = c.liveTiming().Step(s.occasion())
		}
	}
	if !slices.ContainsFunc(own, func(step hooks.Step) bool { return step != own[0] }) {
		return [][]Change{s.Declared}
	}

	p := &placement{Set: s, declared: s.indexOf(s.Declared), own: own, steps: slices.Clone(own)}
	p.putBackendsFirst()
	first := slices.MinFunc(own, hooks.Step.Compare)
	for i, c := range s.Declared {
		if applyStage(c) <= kinds.StageDefinitions {
			p.steps[i] = first
		}
	}
	for i := range s.Declared {
		p.bringNeedsForward(i)
	}

	groups := map[hooks.Step][]Change{}
	for i, c := range s.Declared {
		groups[p.steps[i]] = append(groups[p.steps[i]], c)
	}
	var steps [][]Change
	for _, step := range slices.SortedFunc(maps.Keys(groups), hooks.Step.Compare) {
		steps = append(steps, groups[step])
	}
	return steps
}

// placement moves objects out of the steps that their annotations give them, where those could not work.
type placement struct {
	Set
	declared index
	// own and steps hold, by position in Declared, where each object started and where it is now.
	own, steps []hooks.Step
}

// putBackendsFirst holds a webhook or an APIService back until the step of what serves it, unless it names a step.
func (p *placement) putBackendsFirst() {
	for i, c := range p.Declared {
		if hooks.Of(c.Desired.Content).IsPlaced() {
			continue
		}
		for _, service := range p.positionsOf(kinds.BackendsOf(c.Kind(), c.Desired.Content)) {
			for j, other := range p.Declared {
				isBackend := j == service || selects(p.Declared[service], other)
				if isBackend && p.steps[j].Compare(p.steps[i]) > 0 {
					p.steps[i] = p.steps[j]
				}
			}
		}
	}
}

// bringNeedsForward moves all that an object needs, at any depth, out of the steps after its own.
func (p *placement) bringNeedsForward(i int) {
	for _, needed := range p.positionsOf(p.needs(i)) {
		if p.steps[needed].Compare(p.steps[i]) > 0 {
			p.steps[needed] = p.steps[i]
			p.bringNeedsForward(needed)
		}
	}
}

func (p *placement) needs(i int) []ident.Key {
	c := p.Declared[i]
	switch {
	case c.Action == Succeed: // it exists, and is only labelled
		return nil
	case c.Desired.Withheld():
		return slices.Concat(p.references(c), c.entry().Reads)
	}
	keys := slices.Concat(p.references(c), kinds.NeedsOf(c.ID, c.Desired.Content))
	if !kinds.IsWorkload(c.Kind()) {
		return keys
	}
	user, groups := kinds.UserOf(kinds.ServiceAccountOf(c.ID, c.Desired.Content))
	isBroughtForward := p.steps[i] != p.own[i] // for the sake of something that will want to reach it
	for _, other := range p.Declared {
		givesRights := kinds.IsRoleBinding(other.Kind()) &&
			kinds.Binds(other.Desired.Content, other.ID.Namespace, user, groups)
		if givesRights || (isBroughtForward && selects(other, c)) {
			keys = append(keys, other.ID)
		}
	}
	return keys
}

// positionsOf leaves out the keys that the bundle lacks.
func (p *placement) positionsOf(keys []ident.Key) []int {
	var positions []int
	for _, key := range keys {
		if i, found := p.declared.find(key); found {
			positions = append(positions, i)
		}
	}
	return positions
}

func selects(service, workload Change) bool {
	return service.Kind() == kinds.Service && kinds.IsWorkload(workload.Kind()) &&
		service.ID.Namespace == workload.ID.Namespace &&
		kinds.Selects(service.Desired.Content, workload.Kind(), workload.Desired.Content)
}

// lastStepFirst splits a wave of deletions by the steps that the live objects name.
func lastStepFirst(wave []Change) [][]Change {
	groups := map[hooks.Step][]Change{}
	for _, c := range wave {
		step := c.liveTiming().Step(hooks.Install)
		groups[step] = append(groups[step], c)
	}
	var order [][]Change
	for _, step := range slices.Backward(slices.SortedFunc(maps.Keys(groups), hooks.Step.Compare)) {
		order = append(order, groups[step])
	}
	return order
}
