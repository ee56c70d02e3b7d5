package change

import (
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardDeletes puts each deletion to the guards: first those that release an object, then those that refuse.
func (s *Set) guardDeletes(costs map[ident.Key]Cost) {
	ours, declared := ownedAmong(slices.Concat(s.Declared, With(Delete, s.Removed))...), ownedAmong(s.Declared...)
	s.Policy.addReleasedHooks(ours, costs)
	s.eachDelete(func(c Change) Change { return s.Policy.releaseForKeptObject(c, costs[c.ID], ours) })

	deleted := With(Delete, s.Removed) // a claim in a Namespace that has just been released stays too
	s.eachDelete(func(c Change) Change { return releaseBoundVolume(c, costs[c.ID].BoundClaim, deleted) })

	s.Instances = nil
	s.eachDelete(func(c Change) Change {
		cost := costs[c.ID]
		if c = s.Policy.guardContents(c, cost, ours); c.Kind() == kinds.CRD && c.Action == Delete {
			s.Instances = append(s.Instances, s.Policy.instancesOf(cost, ours)...)
		}
		owners := ownedAmong(c)
		if c.Kind() == kinds.Namespace { // guardContents has seen to the claims that are not the bundle's
			owners = declared
		}
		if c = s.Policy.guardStorage(c, cost, owners); c.Action == Delete {
			c.Takes = othersAmong(lostWith(c, cost), ours)
		}
		return c
	})
}

func (s *Set) eachDelete(guard func(Change) Change) {
	for i, c := range s.Removed {
		if c.Action == Delete && !c.Live.Terminating() {
			s.Removed[i] = guard(c)
		}
	}
}

// releaseForKeptObject keeps a Namespace or a CRD for an object that an earlier run has released.
func (p Policy) releaseForKeptObject(c Change, cost Cost, ours uidSet) Change {
	for _, content := range cost.Contents {
		if !ours[content.UID()] && !content.Terminating() && p.wasKept(content.Observation) {
			return c.release(content.name() + ", which was kept, needs it")
		}
	}
	return c
}

// wasKept reports whether this bundle has released an object:
// under its present name or, if keep still names the object, under any.
func (p Policy) wasKept(live api.Observation) bool {
	owner := marks.Of(live.Meta)
	wasReleased := owner.ID == "" && owner.Name != "" && len(live.Meta.OwnerReferences) == 0
	isNamed := p.Config.Keep.Matches(live.Ref.Identity().In(p.Config.Namespace))
	return wasReleased && (owner.Name == p.Config.Name || isNamed)
}

// releaseBoundVolume keeps a PersistentVolume whose claim stays. It would be left terminating for as long as that does.
func releaseBoundVolume(c Change, claim *Dependent, deleted []Change) Change {
	if claim == nil || claim.Terminating() || claim.Owners.Orphaned {
		return c
	}
	isItsNamespace := func(d Change) bool { return d.ID == namespaceKey(claim.Ref.Namespace) }
	if uids := ownedAmong(deleted...); uids[claim.UID()] || uids.owns(*claim) {
		return c
	} else if slices.ContainsFunc(deleted, isItsNamespace) {
		return c
	}
	return c.release(claim.name() + " needs it")
}

// guardContents refuses to delete a Namespace or a CRD that would take others' objects with it.
func (p Policy) guardContents(c Change, cost Cost, ours uidSet) Change {
	if p.Config.ForceDestroy {
		return c
	}
	if cost.ContentsErr != nil {
		return c.refuse(contentsUnknown(c, cost.ContentsErr))
	}
	var blockers []string
	for _, content := range cost.Contents {
		isOurs := ours[content.UID()] || (ours.owns(content) && !p.inOtherBundle(content.Meta))
		switch {
		case isOurs, content.Owners.Orphaned, !p.MayBlock(c, content.Observation):
		case content.Owners.Err != nil:
			return c.refuse(contentsUnknown(c, content.Owners.Err))
		default:
			blockers = append(blockers, p.describeBlocker(content))
		}
	}
	if len(blockers) == 0 {
		return c
	}
	slices.Sort(blockers)
	return c.refuse(HoldsOthers.Errorf("%s holds %s", c.Name(), report.FirstFew(blockers, 20)))
}

func contentsUnknown(c Change, err error) *report.Problem {
	return HoldsOthers.Errorf("%s: what it holds cannot be checked: %w", c.Name(), err)
}

// MayBlock reports whether an object in a Namespace, or of a CRD, stops the change unless its owners excuse it.
func (p Policy) MayBlock(c Change, content api.Observation) bool {
	isWorthIt := c.Kind() == kinds.CRD || p.blocksNamespace(content)
	return c.Action == Delete && !p.Config.ForceDestroy && !content.Terminating() && isWorthIt
}

// blocksNamespace reports whether an object is worth stopping a Namespace's deletion for.
func (p Policy) blocksNamespace(live api.Observation) bool {
	kind := live.Ref.GroupKind()
	return kind == kinds.PersistentVolumeClaim || kinds.IsWorkload(kind) || p.inOtherBundle(live.Meta)
}

// inOtherBundle reports whether another bundle has applied an object, or has applied and released it.
func (p Policy) inOtherBundle(live *api.Meta) bool {
	owner := marks.Of(live)
	return owner.ID != p.Prior.ID && owner.Name != "" && marks.WereApplied(live)
}

func (p Policy) describeBlocker(d Dependent) string {
	if owner := marks.Of(d.Meta); owner.Name != "" && owner.ID != p.Prior.ID {
		return fmt.Sprintf("%s (bundle %q)", d.name(), owner.Name)
	}
	return d.name()
}

// instancesOf returns the deletions of a CRD's other objects. They go first, while the operator can finalise them.
func (p Policy) instancesOf(cost Cost, ours uidSet) []Change {
	var instances []Change
	for _, content := range cost.Contents {
		if !ours[content.UID()] {
			o := Object{}.withLive(content.Observation)
			instances = append(instances, Change{Object: o, Ownership: p.Ownership(o), Action: Delete})
		}
	}
	return instances
}

// guardStorage keeps an update from deleting a volume or a claim, or a claim that one of the owners owns.
func (p Policy) guardStorage(c Change, cost Cost, owners uidSet) Change {
	switch {
	case !p.protectsStorage():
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
