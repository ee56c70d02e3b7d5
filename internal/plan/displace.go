package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Allocations returns the values in an object or a document that no other object of its kind can hold at once.
func Allocations(key ident.Key, object map[string]any) []fieldpath.Found {
	var all []fieldpath.Found
	for _, path := range kinds.Allocations[key.GroupKind()] {
		all = append(all, fieldpath.MustParse(path).Find(object)...)
	}
	return slices.DeleteFunc(all, func(found fieldpath.Found) bool { return !kinds.IsAllocated(found.Value) })
}

func sharedAllocation(key ident.Key, wanted, held map[string]any) (fieldpath.Path, bool) {
	for _, want := range Allocations(key, wanted) {
		if slices.ContainsFunc(Allocations(key, held), func(h fieldpath.Found) bool { return h.Value == want.Value }) {
			return want.Path, true
		}
	}
	return nil, false
}

// Displaced is an object of the bundle that holds a value which another one is to get, such as a node port.
type Displaced struct {
	Change
	// Held is the object with that value, and Field is where the other one declares it.
	Held  map[string]any
	Field fieldpath.Path
	// position is where the Change is in its plan.
	position int
}

// allocation is a value that only one object of a kind can hold.
type allocation struct {
	kind  schema.GroupKind
	value string
}

func allocationsOf(key ident.Key, object map[string]any) []allocation {
	var all []allocation
	for _, found := range Allocations(key, object) {
		all = append(all, allocation{key.GroupKind(), fmt.Sprint(found.Value)})
	}
	return all
}

// findHolders returns, for each value, the positions of the changes that may have to give it up.
func findHolders(p *Plan) map[allocation][]int {
	wantsOne := func(c Change) bool { return len(Allocations(c.ID, c.Desired.Content)) > 0 }
	if !slices.ContainsFunc(p.Declared, wantsOne) { // the stored body then need not be parsed
		return nil
	}
	holders := map[allocation][]int{}
	for i, c := range p.Changes {
		held := c.Whole
		if c.Intent() == Update && c.stored() != nil {
			held = c.stored().Content
		}
		for _, value := range allocationsOf(c.ID, held) {
			holders[value] = append(holders[value], i)
		}
	}
	return holders
}

// Displaced returns the objects that have to be pruned or updated before a change can be written.
func (p *Plan) Displaced(c Change) []Displaced {
	if !c.Intent().Applies() {
		return nil
	}
	var rivals []int
	for _, value := range allocationsOf(c.ID, c.Desired.Content) {
		rivals = append(rivals, p.holders[value]...)
	}
	slices.Sort(rivals)
	var displaced []Displaced
	for _, position := range slices.Compact(rivals) {
		other := p.Changes[position]
		var held map[string]any
		switch {
		case other.ID == c.ID:
		case other.Intent() == Delete:
			held = other.Whole
		case other.Intent() == Update && other.stored() != nil:
			_, keepsIt := sharedAllocation(c.ID, c.Desired.Content, other.Desired.Content)
			if !keepsIt && !isSwap(c, other) {
				held = other.stored().Content
			}
		}
		if field, found := sharedAllocation(c.ID, c.Desired.Content, held); found {
			displaced = append(displaced, Displaced{other, held, field, position})
		}
	}
	return displaced
}

// isSwap reports whether the other object is to get a value of c too. Two objects cannot swap in any order.
func isSwap(c, other Change) bool {
	if c.stored() == nil {
		return false
	}
	_, found := sharedAllocation(c.ID, other.Desired.Content, c.stored().Content)
	return found
}

// guardDisplacements refuses to prune an object before its replacement exists, unless recreate allows that gap.
func guardDisplacements(p *Plan) {
	recreate := p.Run.Config.Recreate
	for i, c := range p.Declared {
		for _, old := range p.Displaced(c) {
			switch {
			case old.Desired != nil:
			case recreate.Matches(c.PatternKey), recreate.Matches(old.PatternKey):
				c = c.warn(PrunedFirst.Errorf("%s: its %s goes to %s", old.Name(), old.Field, c.Name()))
			default:
				c = c.refuse(StillHeld.Errorf("%s: its %s is held by %s; allow it with recreate = [%q]",
					c, old.Field, old.Name(), c.Desired.Key))
			}
		}
		p.Declared[i] = c
	}
}
