package plan

import (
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
	for old, effect := range effects {
		moved, isMoved := created[old.ID.Unplaced()]
		if !isMoved || old.Desired != nil || !old.Live.Exists() {
			continue
		}
		going := []api.Observation{old.Live}
		for _, l := range effect.Lost {
			going = append(going, l.Observation)
		}
		for _, claim := range g.claimsOf(going) {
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

func (g *guard) isKept(live api.Observation) bool { return g.whyKept(live) != "" }

// claimsOf returns the claims that the StatefulSets among some objects have made. They have no owner by default.
func (g *guard) claimsOf(objects []api.Observation) []api.Observation {
	var claims []api.Observation
	for _, set := range objects {
		if set.Ref.GroupKind() != kinds.StatefulSet {
			continue
		}
		for _, live := range g.graph.Contents(namespaceKey(set.Ref.Namespace)) {
			if live.Ref.GroupKind() == kinds.PersistentVolumeClaim && g.makerOf(live) == set.UID() {
				claims = append(claims, live)
			}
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
