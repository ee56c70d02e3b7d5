package plan

import (
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// A check that could not be made has not passed. But few users may list every kind, so a list that is forbidden
// stops a deletion only where that list is what would show a grave loss. The plan names the others.

// guardGaps looks at the lists that are missing around a deleted object, and around all that goes with it.
func (g *guard) guardGaps(c Change, lost []loss.Loss) Change {
	if !c.Live.Exists() {
		return c
	}
	going := []api.Observation{c.Live}
	for _, l := range lost {
		if kinds.HoldsData(l.Ref.GroupKind()) {
			going = append(going, l.Observation)
		}
	}
	severity := severityOfLoss(g.Run)
	for _, live := range going {
		for _, gap := range g.graph.GapsIn(live.Ref.Namespace) {
			switch {
			case g.Run.Config.ForceDestroy:
			case g.hidesContentsOf(live, gap):
				if c.Action == Delete { // like the contents themselves, this is judged again at the prune
					severity = StopsPrune
				}
				return c.refuseAs(severity, HoldsOthers.Errorf("%s: what it holds cannot be checked: %w",
					live.Ref.Identity(), gap.Err))
			case !apierrors.IsForbidden(gap.Err):
				return c.refuseAs(severity, brokenKind.Errorf("%s: %s cannot be listed: %w",
					c.Name(), gap.GroupKind(), gap.Err))
			case gap.GroupKind() == kinds.PersistentVolumeClaim && kinds.MayOwnClaims(live.Ref.GroupKind()):
				return c.refuseAs(severity, claimsUnknown.Errorf("%s: you need the permission to list "+
					"persistentvolumeclaims %s", c.Name(), describeNamespace(live.Ref.Namespace)))
			}
			g.unchecked[gap.GroupKind().String()] = true
		}
	}
	return g.guardVolumeGap(c, append(slices.Clip(lost), loss.Loss{Observation: c.Live}))
}

// guardVolumeGap is for a user who may not list the volumes that may go with some claims.
func (g *guard) guardVolumeGap(c Change, going []loss.Loss) Change {
	isClaim := func(l loss.Loss) bool { return l.Ref.GroupKind() == kinds.PersistentVolumeClaim }
	isOfVolumes := func(gap loss.Gap) bool { return gap.GroupKind() == kinds.PersistentVolume }
	if !slices.ContainsFunc(going, isClaim) || !slices.ContainsFunc(g.graph.GapsIn(""), isOfVolumes) {
		return c
	}
	g.unchecked[kinds.PersistentVolume.Kind] = true
	if g.Run.Config.Keep.NameKind(kinds.PersistentVolume.Kind) {
		return c.refuseAs(severityOfLoss(g.Run),
			keptUnknown.Errorf("%s: you need the permission to list persistentvolumes", c.Name()))
	}
	return c
}

// guardUnseenClaims judges by their names alone the claims of a scale-down that may not be listed.
func (g *guard) guardUnseenClaims(c Change, claims []ident.Key) Change {
	if slices.ContainsFunc(claims, g.Run.Config.Keep.Matches) {
		return c.refuse(keptUnknown.Errorf("%s: you need the permission to list persistentvolumeclaims %s",
			c.Name(), describeNamespace(c.ID.Namespace)))
	}
	var refusals []Finding
	for _, claim := range claims {
		if !g.wasForeseen(c, claim, time.Time{}) {
			refusals = append(refusals, Finding{unforeseenData.Errorf(wouldGoWith, claim, c.Name()), StopsEdit})
		}
	}
	return c.refuseFor(refusals...)
}

func (g *guard) hidesContentsOf(container api.Observation, gap loss.Gap) bool {
	switch name := container.Ref.Name; container.Ref.GroupKind() {
	case kinds.Namespace:
		return gap.Namespaced && !g.graph.WasListed(gap.GroupKind(), name)
	case kinds.CRD:
		return gap.CRD().Name == name
	default:
		return false
	}
}

func describeNamespace(name string) string {
	if name == "" {
		return "in all namespaces"
	}
	return "in the namespace " + name
}

// warnOfUnchecked gives one warning for the whole plan. down names the aggregated APIs that do not answer.
func (g *guard) warnOfUnchecked(down []string) {
	names := slices.Concat(down, slices.Sorted(maps.Keys(g.unchecked)))
	if i := slices.IndexFunc(g.Changes, Change.deletes); i >= 0 && len(names) > 0 {
		g.Changes[i] = g.Changes[i].warn(uncheckedKinds.Errorf("%s", report.FirstFew(names, 10)))
	}
}
