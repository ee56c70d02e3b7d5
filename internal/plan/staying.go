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
		if c.Live.Exists() && (isDeclared || c.Action == Release || c.Action == HandOver || c.Action == Leave) {
			queue = append(queue, stayer{c.Live, c.Name()})
		}
	}
	for _, live := range g.graph.Objects {
		if !isInPlan[live.UID()] && g.isKept(live) {
			queue = append(queue, stayer{live, live.Ref.Identity().String() + ", which is kept,"})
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

// isKept is for an object outside the bundle. Other tools' marks count only on data: operators put them on all that
// they make, so that those tools do not prune it.
func (g *guard) isKept(live api.Observation) bool {
	run := g.Run
	if g.graph.IsRoutine(live) || g.graph.IsGoingAnyway(live) || isReleasedHook(run, live) {
		return false
	}
	wasReleased := marks.Of(live.Meta) == marks.Owner{Name: run.Config.Name} && marks.WereApplied(live.Meta)
	isMarked := kinds.IsStorage(live.Ref.GroupKind()) && keepMarkOf(run, live) != ""
	return wasReleased || isMarked || run.Config.Keep.Matches(live.Ref.Identity().In(run.Config.Namespace))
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
	for _, c := range g.Changes {
		isPrunedVolume := c.Desired == nil && c.Kind() == kinds.PersistentVolume
		if c.isGuarded() && c.deletes() && !isPrunedVolume {
			cascade.Delete(c.Live)
		}
	}
	// A volume whose claim goes can go too. It may own the claim of another, so this repeats until none is freed.
	for left := -1; left != len(volumes); {
		left = len(volumes)
		volumes = slices.DeleteFunc(volumes, func(volume *Change) bool {
			claim := g.graph.ClaimOf(volume.Live)
			isFree := !claim.Exists() || cascade.Takes(claim) || g.graph.IsGoingAnyway(claim)
			if isFree {
				cascade.Delete(volume.Live)
			}
			return isFree
		})
	}
	for _, volume := range volumes {
		*volume = volume.release(g.graph.ClaimOf(volume.Live).Ref.Identity().String() + " needs it")
	}
	return len(volumes) > 0
}

// hold records the objects that must outlast an owner. It refuses if the document of one names that owner,
// since the next apply would write the reference again, and so have the object deleted.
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
