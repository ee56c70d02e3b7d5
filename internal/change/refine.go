package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// Refine corrects a set by evidence: first by Writes, and then once by the Costs of the deletions that are left.
// Upgrades and Documents are gathered after both, since they depend on which objects stay.
func Refine(set Set, evidence Evidence) Set {
	set.Declared, set.Removed = slices.Clone(set.Declared), slices.Clone(set.Removed)
	for i, c := range set.Declared {
		switch result, found := evidence.Writes[c.ID]; {
		case found && c.Action == Succeed:
			set.Declared[i] = set.Policy.refineSuccession(c, result)
		case found:
			set.Declared[i] = set.Policy.refineWrite(c, result)
		}
		if upgrade := evidence.Upgrades[c.ID]; upgrade != nil {
			set.Declared[i] = set.Policy.guardUpgrade(set.Declared[i], upgrade)
		}
		if check, found := evidence.Documents[c.ID]; found {
			set.Declared[i] = set.Policy.guardDocument(set.Declared[i], check)
		}
	}
	if evidence.Costs != nil {
		set.guardRecreates(evidence.Costs)
		set.guardDeletes(evidence.Costs)
		set.guardDisplacements()
	}
	return set
}

// refineWrite is the one place that judges field conflicts and immutable fields.
func (p Policy) refineWrite(c Change, result WriteResult) Change {
	hasConflicts := len(result.Conflicts) > 0 && !p.Config.ForceConflicts
	if isRefused := hasConflicts || result.Rejected != nil; isRefused && p.Phase == Planning && !p.Config.Validate {
		result = WriteResult{Inconclusive: true} // the dry run was only to find out what is recreated
	} else if hasConflicts {
		for _, conflict := range result.Conflicts {
			c = c.refuse(Conflicting.Errorf("%s: %s belongs to %s", c, conflict.Field, conflict.Manager))
		}
		return c
	}
	c.TakesFields = result.Conflicts

	mayBeDeleted := c.Ownership == Owned || c.Ownership == Resumed // which is given our id first
	switch {
	case result.Inconclusive:
		mayBeOurs := mayBeDeleted || (c.Live.Presence == api.Unknown && c.Recorded != nil && c.ContentChanged)
		c.MayRecreate = mayBeOurs && p.Config.Recreate.Matches(c.PatternKey)
		return c
	case result.Rejected != nil && p.Phase == Applying:
		return c.refuse(c.problem(ApplyFailed, result.Rejected))
	case result.Rejected != nil: // the live object is given up only for one that the server has agreed to create
		return c.refuse(c.problem(Invalid, result.Rejected))
	case result.Immutable == "":
		return c
	case !mayBeDeleted:
		return c.refuse(ImmutableNotOwned.Errorf("%s: %s cannot change, "+
			"and only an object that this bundle has applied is ever deleted", c, result.Immutable))
	default: // guardRecreates decides whether it may, once it is known what that would cost
		c.Action, c.Reason = Recreate, result.Immutable
		return c
	}
}
