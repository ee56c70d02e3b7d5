package plan

import (
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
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

// MayNameData reports whether the plan of an update may let data go. Timestamps have whole seconds, so its survey
// must not begin within the second of the refresh: the apply takes all of that second's objects for named.
func (p *Plan) MayNameData() bool {
	scalesDown := slices.ContainsFunc(p.Declared, func(c Change) bool { return len(c.ScaledAway) > 0 })
	isPlanOfUpdate := !p.Run.Applying && (p.Run.Purpose == Updating || p.Run.Replacing)
	return isPlanOfUpdate && (p.Run.Config.ForceDestroy || scalesDown)
}

// guardUnforeseen stops an apply at data that has appeared since its plan.
func guardUnforeseen(run *Run, c Change, lost []loss.Loss) Change {
	if !run.Applying {
		return c
	}
	if c.Unrecorded {
		lost = append(slices.Clip(lost), loss.Loss{Observation: c.Live})
	}
	planned := run.Prior.Inventory
	// A set that was scaled up since may use claims that are older than the plan.
	wasScaled := len(c.ScaledAway) > 0 && !slices.Contains([]int64{0, c.Live.Meta.Generation}, c.entry().Generation)
	for _, l := range lost {
		key := l.Ref.Identity()
		if !kinds.IsStorage(key.GroupKind()) || l.Route == loss.WithClaim || slices.Contains(planned.NamedData, key) {
			continue
		}
		if wasScaled || attachedAt(l.Meta).After(planned.SeenAt) {
			c = c.refuse(unforeseenData.Errorf("%s, which would go with %s", key, c.Name()))
		}
	}
	return c
}

// attachedAt returns when an object was created, or may last have been given an owner.
func attachedAt(live *api.Meta) time.Time {
	last := live.CreationTimestamp.Time
	for _, entry := range live.ManagedFields {
		setsOwners := !fieldset.Of(entry).Field("metadata").Field("ownerReferences").Empty()
		if setsOwners && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

func generationToRecord(live api.Observation) int64 {
	if !live.Exists() || live.Ref.GroupKind() != kinds.StatefulSet {
		return 0
	}
	return live.Meta.Generation
}
