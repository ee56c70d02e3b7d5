package loss

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Graph links the objects of a Survey to what they go with.
type Graph struct {
	// Objects has each object once, even if two groups serve it.
	Objects []api.Observation

	gaps     []Gap
	listed   map[place]api.Scope
	byUID    map[types.UID]api.Observation
	byKey    map[ident.Key]api.Observation
	owned    map[types.UID][]api.Observation
	contents map[ident.Key][]api.Observation
	// volumes has each volume under its own UID, and under that of its claim.
	volumes map[types.UID]Volume
	// orphans have lost all their owners, so the garbage collector is about to take them.
	orphans map[types.UID]bool
}

// place is a kind in one namespace, or in all.
type place struct {
	kind      schema.GroupKind
	namespace string
}

// NewGraph takes Question.Known beside the survey.
func NewGraph(survey Survey, known []api.Observation) *Graph {
	g := &Graph{
		gaps: survey.Gaps, listed: map[place]api.Scope{},
		byUID: map[types.UID]api.Observation{}, byKey: map[ident.Key]api.Observation{},
		owned: map[types.UID][]api.Observation{}, contents: map[ident.Key][]api.Observation{},
		volumes: map[types.UID]Volume{},
	}
	for _, scope := range survey.Listed {
		g.listed[place{scope.GroupKind(), scope.Namespace}] = scope
	}
	for _, live := range survey.Objects {
		g.add(live)
	}
	for _, volume := range survey.Volumes {
		g.add(volume.Observation)
		g.volumes[volume.UID()], g.volumes[volume.Claim] = volume, volume
	}
	for _, live := range known {
		if live.Exists() && !g.WasListed(live.Ref.GroupKind(), live.Ref.Namespace) {
			g.add(live)
		}
	}
	g.orphans = g.findOrphans()
	return g
}

func (g *Graph) add(live api.Observation) {
	if g.byUID[live.UID()].Exists() {
		return
	}
	g.Objects = append(g.Objects, live)
	g.byUID[live.UID()], g.byKey[live.Ref.Identity()] = live, live
	for _, owner := range live.Meta.OwnerReferences {
		g.owned[owner.UID] = append(g.owned[owner.UID], live)
	}
	for _, container := range live.Ref.Containers() {
		g.contents[container] = append(g.contents[container], live)
	}
}

// Find returns an object, which does not exist unless the graph has it.
func (g *Graph) Find(key ident.Key) api.Observation { return g.byKey[key] }

// Contents returns the objects in a Namespace, or of a CRD.
func (g *Graph) Contents(container ident.Key) []api.Observation { return g.contents[container] }

// ClaimOf returns the claim that a volume is bound to, which need not exist.
func (g *Graph) ClaimOf(volume api.Observation) api.Observation {
	return g.byUID[g.volumes[volume.UID()].Claim]
}

// WasListed reports whether the graph has all the objects of a kind in a namespace.
func (g *Graph) WasListed(kind schema.GroupKind, namespace string) bool {
	return g.listed[place{kind, ""}].Plural != "" || g.listed[place{kind, namespace}].Plural != ""
}

// GapsIn returns the gaps that hide objects of a namespace. With "", it returns all.
func (g *Graph) GapsIn(namespace string) []Gap {
	return slices.DeleteFunc(slices.Clone(g.gaps), func(gap Gap) bool {
		covers := gap.Namespaced && (gap.Namespace == "" || gap.Namespace == namespace)
		return namespace != "" && (!covers || g.WasListed(gap.GroupKind(), namespace))
	})
}

// IsGoingAnyway reports whether an object goes whatever the plan does.
func (g *Graph) IsGoingAnyway(live api.Observation) bool {
	return live.Terminating() || g.orphans[live.UID()]
}

func (g *Graph) findOrphans() map[types.UID]bool {
	orphans := map[types.UID]bool{}
	for queue := slices.Clone(g.Objects); len(queue) > 0; queue = queue[1:] {
		live := queue[0]
		hasGone := func(owner metav1.OwnerReference) bool {
			return orphans[owner.UID] || g.isKnownToBeGone(owner, live.Ref.Namespace)
		}
		if !orphans[live.UID()] && hasLostAllOwners(live, hasGone) {
			orphans[live.UID()] = true
			queue = append(queue, g.owned[live.UID()]...)
		}
	}
	return orphans
}

// hasLostAllOwners is the garbage collector's rule.
func hasLostAllOwners(live api.Observation, hasGone func(metav1.OwnerReference) bool) bool {
	for _, owner := range live.Meta.OwnerReferences {
		if !hasGone(owner) {
			return false
		}
	}
	return len(live.Meta.OwnerReferences) > 0
}

// isKnownToBeGone is false for an owner that the garbage collector cannot resolve, as it then leaves the object alone.
func (g *Graph) isKnownToBeGone(owner metav1.OwnerReference, namespace string) bool {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	isResolvable := namespace != "" || !g.listed[place{kind, ""}].Namespaced
	return isResolvable && g.WasListed(kind, namespace) && !g.byUID[owner.UID].Exists()
}

// IsRoutine reports whether one of Kubernetes' own controllers has made an object, and would make it again.
// Such an object holds nothing of anybody's.
func (g *Graph) IsRoutine(live api.Observation) bool {
	kind, name := live.Ref.GroupKind(), live.Ref.Name
	switch kind {
	case kinds.PersistentVolume:
		claim := g.ClaimOf(live)
		return claim.Exists() && g.IsRoutine(claim)
	case kinds.Endpoints:
		return g.Find(ident.Key{Kind: kinds.Service.Kind, Namespace: live.Ref.Namespace, Name: name}).Exists()
	}
	controller := metav1.GetControllerOfNoCopy(live.Meta)
	if controller == nil {
		return kinds.ComesWithNamespace(kind, name)
	}
	maker := schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind()
	if kind == kinds.PersistentVolumeClaim { // that of an ephemeral volume is named after its Pod
		return maker == kinds.Pod && strings.HasPrefix(name, controller.Name+"-")
	}
	return kinds.Makes(maker, kind)
}

// WithAllTheyOwn returns the UIDs of some objects, and of all that they own or part own, with the claims' volumes.
func (g *Graph) WithAllTheyOwn(owners []api.Observation) map[types.UID]bool {
	found := map[types.UID]bool{}
	for queue := slices.Clone(owners); len(queue) > 0; queue = queue[1:] {
		if uid := queue[0].UID(); !found[uid] {
			found[uid] = true
			queue = append(queue, g.owned[uid]...)
			if volume, isClaim := g.volumes[uid]; isClaim {
				queue = append(queue, volume.Observation)
			}
		}
	}
	return found
}

// Needs returns what an object cannot stay without: its Namespace, its CRD, a claim's volume,
// and the claim of a volume that would go with that.
func (g *Graph) Needs(live api.Observation) []api.Observation {
	var needed []api.Observation
	for _, container := range live.Ref.Containers() {
		needed = append(needed, g.Find(container))
	}
	switch volume := g.volumes[live.UID()]; {
	case volume.Claim == live.UID():
		needed = append(needed, volume.Observation)
	case volume.GoesWithClaim:
		needed = append(needed, g.ClaimOf(live))
	}
	return slices.DeleteFunc(needed, func(o api.Observation) bool { return !o.Exists() })
}
