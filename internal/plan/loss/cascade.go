package loss

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// Effect is what follows from one deletion.
type Effect struct {
	// Lost has what goes with the deleted object, to any depth.
	Lost []Loss
	// Spared has the objects that are to stay, and that the garbage collector would take with an owner.
	Spared []Spared
}

// Loss is an object that goes with another.
type Loss struct {
	api.Observation
	Route Route
	// With is the object that takes it: its container, its claim or the last of its owners.
	With api.Observation
	// Since is when the last link on the way from the deleted object may have been made.
	Since time.Time
}

// Route is the way in which one object takes another with it.
type Route int

// The routes.
const (
	WithOwner     Route = iota // by its ownerReferences
	WithContainer              // in a Namespace, or of a CRD
	WithClaim                  // by a volume's reclaim policy
	WithScaleDown              // by a StatefulSet's retention policy
)

// Spared is an object that stays, and an owner of it that goes.
type Spared struct {
	api.Observation
	Owner api.Observation
}

// Cascade plays the deletions of one plan through. An object that several of them reach is the loss of the first.
type Cascade struct {
	graph   *Graph
	gone    map[types.UID]bool
	staying map[types.UID]bool
	effect  Effect
}

// NewCascade must know of all the deletions at once, since an object goes only with the last of its owners.
func (g *Graph) NewCascade(deleted []api.Observation, staying map[types.UID]bool) *Cascade {
	c := &Cascade{graph: g, gone: map[types.UID]bool{}, staying: staying}
	for _, live := range deleted {
		c.gone[live.UID()] = true
	}
	return c
}

// Delete returns what goes with an object.
func (c *Cascade) Delete(live api.Observation) Effect {
	if !live.Exists() {
		return Effect{}
	}
	c.gone[live.UID()] = true
	c.effect = Effect{Lost: []Loss{{Observation: live}}}
	for i := 0; i < len(c.effect.Lost); i++ { // the list grows on the way
		from := c.effect.Lost[i]
		c.takeContents(from)
		c.takeVolume(from)
		c.takeOwned(from)
	}
	return Effect{Lost: c.effect.Lost[1:], Spared: c.effect.Spared}
}

// Takes reports whether an object has gone in the deletions so far.
func (c *Cascade) Takes(live api.Observation) bool { return c.gone[live.UID()] }

func (c *Cascade) take(live api.Observation, route Route, with Loss) {
	if !c.gone[live.UID()] {
		c.gone[live.UID()] = true
		since := slices.MaxFunc([]time.Time{with.Since, LinkedAt(live)}, time.Time.Compare)
		c.effect.Lost = append(c.effect.Lost, Loss{live, route, with.Observation, since})
	}
}

func (c *Cascade) takeContents(container Loss) {
	for _, live := range c.graph.Contents(container.Ref.Identity()) {
		c.take(live, WithContainer, container)
	}
}

func (c *Cascade) takeVolume(claim Loss) {
	if volume := c.graph.volumes[claim.UID()]; volume.GoesWithClaim {
		c.take(volume.Observation, WithClaim, claim)
	}
}

func (c *Cascade) takeOwned(owner Loss) {
	g := c.graph
	for _, live := range g.owned[owner.UID()] {
		goes := func(other metav1.OwnerReference) bool {
			isLeaving := c.gone[other.UID] || g.IsGoingAnyway(g.byUID[other.UID])
			return isLeaving || g.isKnownToBeGone(other, live.Ref.Namespace)
		}
		switch {
		case live.Ref.Namespace == "" && owner.Ref.Namespace != "": // the garbage collector cannot resolve this
		case c.staying[live.UID()]:
			c.effect.Spared = append(c.effect.Spared, Spared{live, owner.Observation})
		case hasLostAllOwners(live, goes):
			c.take(live, WithOwner, owner)
		}
	}
}

// LinkedAt returns when an object was created, or may last have been given an owner or a reclaim policy.
func LinkedAt(live api.Observation) time.Time {
	last := live.Meta.CreationTimestamp.Time
	for _, entry := range live.Meta.ManagedFields {
		if SetsLink(entry) && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// SetsLink reports whether a manager owns one of those fields. It does not parse them, since a survey has very many.
func SetsLink(entry metav1.ManagedFieldsEntry) bool {
	fields := entry.FieldsV1.GetRawString()
	return strings.Contains(fields, `"f:ownerReferences"`) ||
		strings.Contains(fields, `"f:persistentVolumeReclaimPolicy"`)
}
