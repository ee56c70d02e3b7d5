package plan

import (
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// An object with a controller's finalizer goes only while that controller runs. Any of the bundle's workloads may be
// that controller, so the object goes before them all.

// headStart moves a deletion before all that have none, and keeps the order of the stages among those that have it.
const headStart kinds.Stage = 10

func (c Change) awaitsController() bool {
	return c.Action == Delete && c.Live.Exists() &&
		slices.ContainsFunc(c.Live.Meta.Finalizers, kinds.IsControllersFinalizer)
}

// finalizedBeforeWorkloads gives a head start to each such object, and to all that must go before it.
// Some of those may stop a controller themselves, so the objects that cannot get a second one.
func finalizedBeforeWorkloads(g *graph) {
	starts := map[*node]kinds.Stage{}
	var bringForward func(*node)
	bringForward = func(n *node) {
		if starts[n] == 0 {
			starts[n] = headStart
			for _, earlier := range n.after {
				bringForward(earlier)
			}
		}
	}
	for _, n := range g.removed {
		if !n.change.awaitsController() || !mayGoEarly(n) {
			continue
		}
		bringForward(n)
		if !kinds.MayStopController(n.change.Kind()) {
			starts[n] = 2 * headStart
		}
	}
	for n, start := range starts {
		if n.stage >= -kinds.StageWorkloads { // the others are early enough
			n.stage -= start
		}
	}
}

// mayGoEarly is false for a volume that may be bound to a claim which goes at an unknown time.
func mayGoEarly(n *node) bool {
	if n.change.Kind() != kinds.PersistentVolume {
		return true
	}
	claim := n.change.boundClaim
	if claim == nil { // Kubernetes stops protecting a terminating volume once it is free
		live := n.change.Live
		return live.Terminating() && !slices.Contains(live.Meta.Finalizers, kinds.VolumeProtection)
	}
	takesClaim := func(earlier *node) bool { return earlier.change.takes(claim.Ref.Identity()) }
	return !claim.Exists() || slices.ContainsFunc(n.after, takesClaim)
}

// takes reports whether the change deletes an object, or has it among its losses.
func (c Change) takes(key ident.Key) bool {
	return c.Action == Delete && (c.ID == key || slices.Contains(c.Losses, key))
}

// storageAfterItsUsers is for the claims and the volumes that get a head start. Kubernetes holds a claim for as long as
// a Pod uses it, and a volume for as long as its claim is there.
func storageAfterItsUsers(g *graph) {
	for _, n := range g.removed {
		c := n.change
		if !kinds.IsStorage(c.Kind()) || !c.awaitsController() {
			continue
		}
		claim, waiting := c.ID, []*node{n}
		if c.boundClaim != nil && c.boundClaim.Exists() {
			claim = c.boundClaim.Ref.Identity()
		}
		var users []*node
		for _, other := range g.removed {
			switch {
			case other == n:
			case other.change.takes(claim):
				n.after = append(n.after, other)
				if other.change.ID == claim {
					waiting = append(waiting, other)
				}
			case other.change.Action == Delete && other.change.mayMount(claim):
				users = append(users, other)
			}
		}
		for _, storage := range waiting {
			storage.after = append(storage.after, users...)
		}
	}
}

// mayMount goes by the document that a workload was last applied from. Without that, it may mount any claim near it.
func (c Change) mayMount(claim ident.Key) bool {
	if !kinds.IsWorkload(c.Kind()) || c.ID.Namespace != claim.Namespace {
		return false
	}
	mayBeFromTemplate := c.Kind() == kinds.StatefulSet && strings.Contains(claim.Name, "-"+c.ID.Name+"-")
	document := c.stored()
	if mayBeFromTemplate || document == nil || c.entry().Pending {
		return true
	}
	return slices.Contains(kinds.NeedsOf(c.ID, document.Content), claim)
}
