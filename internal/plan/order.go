package plan

import (
	"cmp"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// orderRules are all the rules of order, for an apply and for a prune. Each gives nodes a place, or adds edges.
// A new rule is a function, and a row here: before followEdges, unless it must know where other nodes end up.
var orderRules = []func(*graph){
	byStageOfKind,
	afterWhatItNames,
	beforeWhatItNeeded,
	lateKindsFirst,
	storageAfterItsUsers,
	finalizedBeforeWorkloads,
	byHookAndWave,
	postponeHeldUp,
	followEdges,
	freePortsFirst,
	deleteDownWebhooksFirst,
}

func order(p *Plan) *graph {
	g := newGraph(p)
	for _, rule := range orderRules {
		rule(g)
	}
	return g
}

// byStageOfKind writes kinds in the order of their stages, and deletes them in the reverse order.
func byStageOfKind(g *graph) {
	for _, n := range g.declared {
		n.part, n.stage = writing, applyStage(*n.change)
	}
	for _, n := range g.removed {
		n.part, n.stage = pruning, pruneStage(*n.change)
	}
}

func applyStage(c Change) kinds.Stage {
	switch stage := kinds.StageOf(c.Kind()); {
	case c.Action == MarkAsSuccessor: // so that the old instance of a replacement hands over whatever fails later
		return firstStage
	case c.awaitsItsKind():
		return kinds.StageLateKinds
	default:
		return stage
	}
}

// The stages that a prune starts with. They come before any head start.
const (
	pruneLate = firstStage + 1 + iota
	pruneCustom
	pruneAdmission
)

// pruneStage reverses the other stages by negating them.
func pruneStage(c Change) kinds.Stage {
	switch stage := kinds.StageOf(c.Kind()); {
	case c.Action != Delete: // an object that stays is let go before anything is deleted
		return firstStage
	case stage == kinds.StageCustom: // their operator must still run to remove their finalizers, and its webhooks too
		return pruneCustom
	case stage == kinds.StageAdmission:
		return pruneAdmission
	case isAggregatedRole(c): // if a role that it gathers went first, its controller could create it anew
		return -kinds.StageConfiguration
	case c.Kind() == kinds.PersistentVolume: // it cannot go before its claim, which any other deletion may take
		return 1
	default:
		return -stage
	}
}

func isAggregatedRole(c Change) bool {
	return c.Kind() == kinds.ClusterRole && c.Live.Exists() &&
		!fieldset.Of(c.Live.Meta.ManagedFields...).Field("aggregationRule").Empty()
}

// afterWhatItNames writes an object after its depends-on, its Namespace, its CRD and the holder of its node port.
func afterWhatItNames(g *graph) {
	for _, n := range g.declared {
		c := n.change
		if c.Action == MarkAsSuccessor { // it exists, and is only labelled
			continue
		}
		keys := slices.Clone(c.Desired.DependsOn)
		switch {
		case c.Kind() == kinds.Namespace:
		case c.Live.Served():
			keys = append(keys, namespaceKey(c.ID.Namespace))
		default: // until the kind is known, the bundle's namespace may not apply
			keys = append(keys, namespaceKey(c.Desired.Key.Namespace))
		}
		if c.DefinedBy != nil {
			keys = append(keys, c.DefinedBy.Key, c.DefinedBy.Key.Unplaced())
		}
		for _, old := range g.Displaced(*c) {
			keys = append(keys, old.ID)
		}
		n.after = append(n.after, g.find(keys)...)
	}
}

// beforeWhatItNeeded deletes an object before its depends-on, its Namespace and its CRD.
func beforeWhatItNeeded(g *graph) {
	deletions := map[ident.Key]*node{}
	for _, n := range g.removed {
		if n.change.Action == Delete {
			deletions[n.change.ID] = n
		}
	}
	for _, n := range g.removed {
		for _, key := range slices.Concat(n.change.entry().DependsOn, n.change.containers()) {
			needed := cmp.Or(deletions[key], deletions[key.In(g.Run.Config.Namespace)])
			if needed != nil && n.change.Action == Delete {
				needed.after = append(needed.after, n)
			}
		}
	}
}

// freePortsFirst deletes an object just before the first write that takes its node port or its address.
func freePortsFirst(g *graph) {
	for _, n := range g.declared {
		for _, old := range g.Displaced(*n.change) {
			holder := g.nodes[old.position]
			if holder.isLeaving() && n.compare(holder.place) < 0 {
				holder.place = n.place
				holder.lead = leadOfFirstWrite + 1
			}
		}
	}
}
