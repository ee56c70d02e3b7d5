package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// An object that is declared or kept stays, whatever is deleted around it. So does all that it cannot do without.

// spareWhatStays releases the objects to prune that others need, and refuses to recreate them.
func (g *guard) spareWhatStays() {
	neededBy := g.findStaying()
	for i, c := range g.Changes {
		switch user := neededBy[c.Live.UID()]; {
		case user == "", !c.isGuarded():
		case c.Action == Delete:
			g.Changes[i] = c.release(user + " needs it")
		case c.Action == Recreate:
			g.Changes[i] = c.refuse(stillNeeded.Errorf("%s: %s cannot change in place, and %s needs it",
				c, c.Reason, user))
		}
	}
	if g.releaseBoundVolumes() {
		g.findStaying()
	}
}

// findStaying sets g.staying. For each object that another needs, it returns the name of that other.
func (g *guard) findStaying() (neededBy map[types.UID]string) {
	type stayer struct {
		live api.Observation
		name string
	}
	var queue []stayer
	isInPlan, containerOf := map[types.UID]bool{}, recreatedContainers(g.Plan)
	for _, c := range g.Changes {
		isInPlan[c.Live.UID()] = c.Action != Forget && c.Action != Withdraw
		_, goesWithContainer := containerOf(c)
		isDeclared := c.Desired != nil && !c.deletes() && (!goesWithContainer || isKeptData(g.Run, c))
		if c.Live.Exists() && (isDeclared || c.Action == Release || c.Action == HandOver) {
			queue = append(queue, stayer{c.Live, c.Name()})
		}
	}
	for _, live := range g.graph.Objects {
		if why := g.whyKept(live); why != "" && !isInPlan[live.UID()] {
			queue = append(queue, stayer{live, live.Ref.Identity().String() + why})
		}
	}

	g.staying, neededBy = map[types.UID]bool{}, map[types.UID]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if g.staying[next.live.UID()] || next.live.Terminating() {
			continue
		}
		g.staying[next.live.UID()] = true
		for _, needed := range g.graph.Needs(next.live) {
			if neededBy[needed.UID()] == "" {
				neededBy[needed.UID()] = next.name
			}
			queue = append(queue, stayer{needed, next.name})
		}
	}
	return neededBy
}

// whyKept is for an object outside the bundle. It returns what follows its name in a sentence, or "".
func (g *guard) whyKept(live api.Observation) string {
	run, owner := g.Run, marks.Of(live.Meta)
	switch {
	case g.graph.IsRoutine(live), g.graph.IsGoingAnyway(live), isReleasedHook(run, live):
		return ""
	case owner.ID == "" && owner.Name == run.Config.Name && marks.WereApplied(live.Meta):
		return ", which was kept,"
	case run.Config.Keep.Matches(live.Ref.Identity().In(run.Config.Namespace)):
		return ", which keep names,"
	default:
		return ""
	}
}

// releaseBoundVolumes keeps each PersistentVolume whose claim does not go. It would be left terminating.
func (g *guard) releaseBoundVolumes() (hasReleased bool) {
	var volumes []*Change
	for i, c := range g.Removed {
		if c.isGuarded() && c.Kind() == kinds.PersistentVolume {
			volumes = append(volumes, &g.Removed[i])
		}
	}
	if len(volumes) == 0 {
		return false
	}
	cascade := g.graph.NewCascade(nil, g.staying)
	for i, c := range g.Changes {
		if c.isGuarded() && c.deletes() && !slices.Contains(volumes, &g.Changes[i]) {
			cascade.Delete(c.Live)
		}
	}
	isFree := func(volume *Change) bool {
		claim := g.graph.ClaimOf(volume.Live)
		return !claim.Exists() || cascade.Takes(claim) || g.graph.IsGoingAnyway(claim)
	}
	// A volume takes what it owns only once it is free, so it cannot be what takes its own claim.
	for i := slices.IndexFunc(volumes, isFree); i >= 0; i = slices.IndexFunc(volumes, isFree) {
		if volumes[i].deletes() {
			cascade.Delete(volumes[i].Live)
		}
		volumes = slices.Delete(volumes, i, i+1)
	}
	for _, volume := range volumes {
		*volume = volume.release(g.graph.ClaimOf(volume.Live).Ref.Identity().String() + " needs it")
	}
	return len(volumes) > 0
}

// hold refuses if a document has the ownerReference. The next apply would write it again, and so delete the object.
func (g *guard) hold(c Change, spared []loss.Spared) Change {
	for _, s := range spared {
		c.Holds = append(c.Holds, Hold{Live: s.Observation, Owner: s.Owner})
		position, isDeclared := g.positions[s.Ref.Identity()]
		if !isDeclared {
			continue
		}
		owned := g.Declared[position]
		document := owned.Desired.Enforced(owned.Desired.Content)
		for _, owner := range fieldpath.List(document, "metadata", "ownerReferences") {
			if fieldpath.Text(owner, "uid") == string(s.Owner.UID()) {
				c = c.refuse(declaresOwner.Errorf("%s: its ownerReferences name %s", owned, s.Owner.Ref.Identity()))
			}
		}
	}
	return c
}
