package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// guardMoves refuses to move a StatefulSet, or an object that owns one, to another namespace while its claims stay
// behind. Nothing is deleted there, but the new Pods would start on empty volumes.
func (g *guard) guardMoves(effects map[*Change]loss.Effect, cascade *loss.Cascade) {
	created := map[ident.Key]Change{}
	for _, c := range g.Declared {
		if c.Intent() == Create && c.ID.Namespace != "" {
			created[c.ID.Unplaced()] = c
		}
	}
	claimsOf := g.claimsBySet()
	for old, effect := range effects {
		moved, isMoved := created[old.ID.Unplaced()]
		if !isMoved || old.Desired != nil || !old.Live.Exists() {
			continue
		}
		claims := slices.Clone(claimsOf[old.Live.UID()])
		for _, l := range effect.Lost {
			claims = append(claims, claimsOf[l.UID()]...)
		}
		for _, claim := range claims {
			const line = "%s stays behind when %s moves to the namespace %s"
			switch name := claim.Ref.Identity(); {
			case cascade.Takes(claim), claim.Terminating(), g.isKept(claim):
			case g.Run.Config.ForceDestroy:
				*old = old.warn(willLeaveClaims.Errorf(line, name, old.Name(), moved.ID.Namespace))
			default:
				*old = old.refuse(leavesClaims.Errorf(line, name, old.Name(), moved.ID.Namespace))
			}
		}
	}
}

// claimsBySet returns the claims that each StatefulSet has made. They have no owner by default.
func (g *guard) claimsBySet() map[types.UID][]api.Observation {
	claims := map[types.UID][]api.Observation{}
	for _, live := range g.graph.Objects {
		if live.Ref.GroupKind() == kinds.PersistentVolumeClaim {
			maker := g.makerOf(live)
			claims[maker] = append(claims[maker], live)
		}
	}
	return claims
}

// makerOf finds a claim's StatefulSet by its name, TEMPLATE-SET-ORDINAL. If several fit, it takes the longest.
func (g *guard) makerOf(claim api.Observation) types.UID {
	name, isNumbered := strings.CutSuffix(strings.TrimRight(claim.Ref.Name, "0123456789"), "-")
	set := ident.Key{Group: kinds.StatefulSet.Group, Kind: kinds.StatefulSet.Kind, Namespace: claim.Ref.Namespace}
	for hasMore := isNumbered; hasMore; {
		_, name, hasMore = strings.Cut(name, "-")
		set.Name = name
		if found := g.graph.Find(set); found.Exists() {
			return found.UID()
		}
	}
	return ""
}
