package plan

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Checks says what must be found out before an object is deleted.
type Checks struct {
	// Contents asks for the objects in a Namespace, or of a CRD.
	Contents bool
	// Claims asks for the PersistentVolumeClaims in ClaimsIn, or in all namespaces if that is empty.
	Claims   bool
	ClaimsIn string
	// BoundClaim asks for the PersistentVolumeClaim that a PersistentVolume is bound to.
	BoundClaim bool
}

// ChecksFor returns the zero Checks for a change that deletes nothing, or nothing but the object itself.
func ChecksFor(run *Run, c Change) Checks {
	if deletes := c.Action == Delete || c.Action == Recreate; !deletes || !c.Live.Exists() || c.Live.Terminating() {
		return Checks{}
	}
	checks := Checks{
		Contents:   kinds.ContainsObjects(c.Kind()),
		BoundClaim: c.Kind() == kinds.PersistentVolume && c.Action == Delete,
	}
	switch {
	case !protectsStorage(run) && run.Applying && c.Action == Delete: // only the plan lists claims, to name them
	case c.Kind() == kinds.Namespace && c.Action == Delete:
		checks.Claims, checks.ClaimsIn = true, c.ID.Name
	case kinds.MayOwnClaims(c.Kind()):
		checks.Claims, checks.ClaimsIn = true, c.ID.Namespace
	}
	return checks
}

// protectsStorage reports whether deleting a volume is refused. In a destroy, the user has asked for just that.
func protectsStorage(run *Run) bool { return run.Purpose != Destroying && !run.Config.ForceDestroy }

// Cost answers Checks.
type Cost struct {
	Contents    []Dependent
	ContentsErr error
	Claims      []Dependent
	ClaimsErr   error
	BoundClaim  *Dependent // nil if there is none
}

// claimsErr is why it is not known which claims an object owns.
// A user who may not read a claim's owners is not held up: they could never prune otherwise.
func (c Cost) claimsErr() error {
	for _, claim := range c.Claims {
		if err := claim.Owners.Err; err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("the owners of %s: %w", claim.name(), err)
		}
	}
	return c.ClaimsErr
}

// claimsOf returns the claims that one of the owners owns, and that are not going anyway.
func (c Cost) claimsOf(owners uidSet) []Dependent {
	isUnaffected := func(d Dependent) bool { return d.Terminating() || !owners.owns(d) }
	return slices.DeleteFunc(slices.Clone(c.Claims), isUnaffected)
}

// lostWith returns what is deleted with an object, as far as the checks have looked.
func lostWith(c Change, cost Cost) []Dependent {
	if kinds.ContainsObjects(c.Kind()) {
		return cost.Contents
	}
	return cost.claimsOf(uidSet{c.Live.UID(): true})
}

// othersAmong returns the identities of the dependents that are not the bundle's own objects.
func othersAmong(dependents []Dependent, ours uidSet) []ident.Key {
	var keys []ident.Key
	for _, d := range dependents {
		if !ours[d.UID()] && !d.Terminating() {
			keys = append(keys, d.Ref.Identity())
		}
	}
	return keys
}

// Dependent is a live object that a deletion may affect.
type Dependent struct {
	api.Observation
	Owners Owners
}

func (d Dependent) name() string { return d.Ref.Identity().String() }

// Owners is what following an object's ownerReferences found.
type Owners struct {
	// UIDs are its owners at any depth.
	UIDs []types.UID
	// Orphaned is true if it had owners and they have all gone, so the garbage collector is about to take it.
	Orphaned bool
	// Err is why an owner could not be read.
	Err error
}

// uidSet is some of the bundle's live objects.
type uidSet map[types.UID]bool

func ownedAmong(changes ...Change) uidSet {
	uids := uidSet{}
	for _, c := range changes {
		if c.Ownership == Owned {
			uids[c.Live.UID()] = true
		}
	}
	return uids
}

// owns reports whether one of the objects owns the dependent, directly or not.
func (s uidSet) owns(d Dependent) bool {
	return slices.ContainsFunc(d.Owners.UIDs, func(uid types.UID) bool { return s[uid] })
}
