package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

func askAboutDeletions(p *Plan) []Question {
	return ask(DeletionCost, p.Changes, func(c Change) bool {
		// An object that was not observed in this round is looked at again, and asked about, before it is deleted.
		isDue := c.Desired != nil || c.IsFreshlyObserved()
		return isDue && ChecksFor(p.Run, c) != Checks{}
	})
}

func judgeDeletions(p *Plan, evidence Evidence) {
	guardRecreates(p, evidence.Costs)
	guardDeletes(p, evidence.Costs)
	guardDisplacements(p)
}

// guardDeletes puts each deletion to the guards: first those that release an object, then those that refuse.
func guardDeletes(p *Plan, costs map[ident.Key]Cost) {
	run, declared := p.Run, ownedAmong(p.Declared...)
	isDeleted := func(c Change) bool { return c.Action == Delete }
	ours := ownedAmong(Where(p.Removed, isDeleted)...)
	maps.Copy(ours, declared)
	addReleasedHooks(run, ours, costs)
	eachDelete(p, func(c Change) Change { return releaseForKeptObject(run, c, costs[c.ID], ours) })
	deleted := Where(p.Removed, isDeleted) // a claim in a Namespace that has just been released stays too
	eachDelete(p, func(c Change) Change { return releaseBoundVolume(c, costs[c.ID].BoundClaim, deleted) })
	eachDelete(p, func(c Change) Change {
		cost, owners := costs[c.ID], ownedAmong(c)
		if c.Kind() == kinds.Namespace { // guardContents sees to the claims that are not the bundle's
			owners = declared
		}
		c = guardStorage(run, guardContents(run, c, cost, ours), cost, owners)
		if c.Action == Delete {
			c.Losses = othersAmong(lostWith(c, cost), ours)
		}
		if c.Action == Delete && c.Kind() == kinds.CRD {
			p.Instances = append(p.Instances, instancesOf(run, cost, ours)...)
		}
		return c
	})
}

func eachDelete(p *Plan, guard func(Change) Change) {
	for i, c := range p.Removed {
		if c.Action == Delete && !c.Live.Terminating() && c.IsFreshlyObserved() {
			p.Removed[i] = guard(c)
		}
	}
}

// releaseForKeptObject keeps a Namespace or a CRD for an object that an earlier run has released.
func releaseForKeptObject(run *Run, c Change, cost Cost, ours uidSet) Change {
	for _, content := range cost.Contents {
		if !ours[content.UID()] && !content.Terminating() && wasKept(run, content.Observation) {
			return c.release(content.name() + ", which was kept, needs it")
		}
	}
	return c
}

// wasKept reports whether this bundle has released an object:
// under its present name or, if keep still names the object, under any.
func wasKept(run *Run, live api.Observation) bool {
	owner := marks.Of(live.Meta)
	wasReleased := owner.ID == "" && owner.Name != "" && len(live.Meta.OwnerReferences) == 0
	isNamed := run.Config.Keep.Matches(live.Ref.Identity().In(run.Config.Namespace))
	return wasReleased && (owner.Name == run.Config.Name || isNamed)
}

// releaseBoundVolume keeps a PersistentVolume whose claim stays. It would be left terminating for as long as that does.
func releaseBoundVolume(c Change, claim *Dependent, deleted []Change) Change {
	if claim == nil || claim.Terminating() || claim.Owners.Orphaned {
		return c
	}
	isItsNamespace := func(d Change) bool { return d.ID == namespaceKey(claim.Ref.Namespace) }
	uids := ownedAmong(deleted...)
	if uids[claim.UID()] || uids.owns(*claim) || slices.ContainsFunc(deleted, isItsNamespace) {
		return c
	}
	return c.release(claim.name() + " needs it")
}

// guardContents refuses to delete a Namespace or a CRD that would take others' objects with it.
func guardContents(run *Run, c Change, cost Cost, ours uidSet) Change {
	if run.Config.ForceDestroy {
		return c
	}
	if cost.ContentsErr != nil {
		return c.refuseAs(StopsPrune, contentsUnknown(c, cost.ContentsErr))
	}
	var blockers []string
	for _, content := range cost.Contents {
		isOurs := ours[content.UID()] || (ours.owns(content) && !inOtherBundle(run, content.Meta))
		switch {
		case isOurs, content.Owners.Orphaned, !MayBlock(run, c, content.Observation):
		case content.Owners.Err != nil:
			return c.refuseAs(StopsPrune, contentsUnknown(c, content.Owners.Err))
		default:
			blockers = append(blockers, describeBlocker(run, content))
		}
	}
	if len(blockers) == 0 {
		return c
	}
	slices.Sort(blockers)
	return c.refuseAs(StopsPrune, HoldsOthers.Errorf("%s holds %s", c.Name(), report.FirstFew(blockers, 20)))
}

func contentsUnknown(c Change, err error) *report.Problem {
	return HoldsOthers.Errorf("%s: what it holds cannot be checked: %w", c.Name(), err)
}

// MayBlock reports whether an object in a Namespace, or of a CRD, stops the change unless its owners excuse it.
func MayBlock(run *Run, c Change, content api.Observation) bool {
	isWorthIt := c.Kind() == kinds.CRD || blocksNamespace(run, content)
	return c.Action == Delete && !run.Config.ForceDestroy && !content.Terminating() && isWorthIt
}

// blocksNamespace reports whether an object is worth stopping a Namespace's deletion for.
func blocksNamespace(run *Run, live api.Observation) bool {
	kind := live.Ref.GroupKind()
	return kind == kinds.PersistentVolumeClaim || kinds.IsWorkload(kind) || inOtherBundle(run, live.Meta)
}

// inOtherBundle reports whether another bundle has applied an object, or has applied and released it.
func inOtherBundle(run *Run, live *api.Meta) bool {
	owner := marks.Of(live)
	return owner.ID != run.Prior.ID && owner.Name != "" && marks.WereApplied(live)
}

func describeBlocker(run *Run, d Dependent) string {
	if owner := marks.Of(d.Meta); owner.Name != "" && owner.ID != run.Prior.ID {
		return fmt.Sprintf("%s (bundle %q)", d.name(), owner.Name)
	}
	return d.name()
}

// instancesOf returns the deletions of a CRD's other objects. They go first, while the operator can finalise them.
func instancesOf(run *Run, cost Cost, ours uidSet) []Change {
	var instances []Change
	for _, content := range cost.Contents {
		if !ours[content.UID()] {
			o := Object{}.withLive(content.Observation)
			instances = append(instances, Change{Object: o, Ownership: ownershipOf(run, o), Action: Delete})
		}
	}
	return instances
}

// guardStorage keeps an update from deleting a volume or a claim, or a claim that one of the owners owns.
func guardStorage(run *Run, c Change, cost Cost, owners uidSet) Change {
	switch {
	case !protectsStorage(run):
		return c
	case kinds.IsStorage(c.Kind()):
		return c.refuse(HoldsData.Errorf("%s", c.Name()))
	case cost.claimsErr() != nil:
		return c.refuse(c.problem(Unreadable, cost.claimsErr()))
	}
	for _, claim := range cost.claimsOf(owners) {
		c = c.refuse(OwnsData.Errorf("%s, which would go with %s", claim.name(), c.Name()))
	}
	return c
}
