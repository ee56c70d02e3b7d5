package plan

import (
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// An apply loses no data that its plan could not have named. Terraform hands a destroy the private state of its saved
// plan, which lists that data. An update never sees its saved plan, and goes by when the refresh before it was.

// NamedData returns the claims and the volumes that the plan says will go, for inventory.Inventory.NamedData.
func (p *Plan) NamedData() []ident.Key {
	var keys []ident.Key
	for _, c := range p.Changes {
		keys = append(keys, c.Losses...)
		if c.Unrecorded && c.Intent() == Delete {
			keys = append(keys, c.ID)
		}
	}
	return slices.DeleteFunc(keys, func(key ident.Key) bool { return !kinds.IsStorage(key.GroupKind()) })
}

// MayNameData reports whether this is the plan of an update that may let data go. Its apply will take a claim for named
// if that was created up to and including the second of the refresh. So the survey must wait until that second is over.
func (p *Plan) MayNameData() bool {
	scalesDown := slices.ContainsFunc(p.Declared, func(c Change) bool { return len(c.ScaledAway) > 0 })
	isPlanOfUpdate := !p.Run.Applying && (p.Run.Purpose == Updating || p.Run.Replacing)
	return isPlanOfUpdate && (p.Run.Config.ForceDestroy || scalesDown)
}

// guardUnforeseen stops an apply at data that has appeared since its plan.
func (g *guard) guardUnforeseen(c Change, lost []loss.Loss) Change {
	if c.Unrecorded {
		lost = append(slices.Clip(lost), loss.Loss{Observation: c.Live, Since: loss.LinkedAt(c.Live)})
	}
	var refusals []Finding
	for _, l := range lost {
		if key := l.Ref.Identity(); kinds.IsStorage(key.GroupKind()) && !g.wasForeseen(c, key, l.Since) {
			refusals = append(refusals, Finding{unforeseenData.Errorf(wouldGoWith, key, c.Name()), StopsEdit})
		}
	}
	return c.refuseFor(refusals...)
}

// wasForeseen reports whether the plan could name some data, which has gone with the change since the given time.
func (g *guard) wasForeseen(c Change, data ident.Key, since time.Time) bool {
	if !g.Run.Applying || g.named.Has(data) {
		return true
	}
	// A set that was scaled up since the plan may use claims that are older than that.
	planned := c.entry().Generation
	mayHaveGrown := len(c.ScaledAway) > 0 && planned != 0 && planned != c.Live.Meta.Generation
	seenAt := g.Run.Prior.Inventory.SeenAt
	return !mayHaveGrown && !seenAt.IsZero() && !since.After(seenAt)
}

func generationToRecord(live api.Observation) int64 {
	if !live.Exists() || live.Ref.GroupKind() != kinds.StatefulSet {
		return 0
	}
	return live.Meta.Generation
}
