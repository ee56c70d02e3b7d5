package change

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// Ownership is a live object's relation to the bundle.
type Ownership int

// The kinds of Ownership.
const (
	NoObject  Ownership = iota // there is none, or it is not known whether there is
	Owned                      // the only Ownership that allows a delete
	SameName                   // made or released by an earlier bundle of this name
	Imported                   // recorded by an import, and not applied yet
	Adoptable                  // allowed by adopt
	Foreign
)

func (o Ownership) String() string {
	return [...]string{"NoObject", "Owned", "SameName", "Imported", "Adoptable", "Foreign"}[o]
}

// Ownership judges an object by its marks and the inventory.
func (p Policy) Ownership(o Object) Ownership {
	if !o.Live.Exists() {
		return NoObject
	}
	entry, owner := o.entry(), marks.Of(o.Live.Meta)
	inNoBundle := owner.ID == ""
	// Where another object was recorded, a bundle of the same name is a twin in another cluster.
	isTwin := entry.UID != "" && entry.UID != o.Live.UID() && !inNoBundle
	switch {
	case entry.Owns(o.Live.Meta, p.Prior.ID), slices.Contains(p.FailedCreates, owner.ID):
		return Owned
	case entry.Authorises(o.Live.Meta):
		return Imported
	case owner.Name == p.Config.Name && !isTwin:
		return SameName
	case p.Config.Adopt == bundle.AdoptAlways:
		return Adoptable
	case inNoBundle && (p.Config.Adopt == bundle.AdoptUnowned || o.ComesWithNamespace()):
		return Adoptable
	default:
		return Foreign
	}
}

// ComesWithNamespace reports whether a controller makes the object as soon as the bundle has made its Namespace.
func (o Object) ComesWithNamespace() bool {
	return o.InDeclaredNamespace && kinds.ComesWithNamespace(o.Kind(), o.ID.Name)
}

// Emptied reports whether the bundle had objects and the cluster holds none of them:
// it has been emptied or replaced, or is the wrong one.
func (p Policy) Emptied(objects []Object) bool {
	hadObjects := false
	for _, o := range objects {
		entry := o.entry()
		if entry.UID == "" || entry.SelfDeleting {
			continue
		}
		isThere := o.Live.Exists() && (o.Live.UID() == entry.UID || marks.Of(o.Live.Meta).ID == p.Prior.ID)
		if isThere || o.Live.Presence == kube.Unknown {
			return false
		}
		hadObjects = true
	}
	return hadObjects
}

// TakenBySuccessor reports whether a recorded object has gone to a newer instance of the bundle.
// That is how the destroy which follows a create under create_before_destroy finds it.
func (p Policy) TakenBySuccessor(o Object) bool {
	return p.Ownership(o) == SameName && o.Live.UID() == o.entry().UID
}

// needsRelabel reports whether the bundle's name or field manager has changed, or its marks have been removed.
func (p Policy) needsRelabel(live *kube.Meta) bool {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return fieldset.AppliedBy(entry, p.Config.FieldManager) }
	// Older servers drop the managedFields of an object that they cannot merge, and then refuse every apply of it.
	hasOtherManager := len(live.ManagedFields) > 0 && !slices.ContainsFunc(live.ManagedFields, isOurs)
	return marks.Of(live) != p.Owner() || hasOtherManager
}

// DescribeOwner says whose an object is, as well as it can be told.
func DescribeOwner(live *kube.Meta) string {
	if owner := marks.Of(live); owner.ID != "" {
		return fmt.Sprintf("belongs to bundle %q (id %s)", owner.Name, owner.ID)
	} else if owner.Name != "" {
		return fmt.Sprintf("was released by bundle %q", owner.Name)
	}
	if release := live.Annotations["meta.helm.sh/release-name"]; release != "" {
		return fmt.Sprintf("belongs to Helm release %q", release)
	}
	var managers []string
	for _, entry := range live.ManagedFields {
		if entry.Subresource == "" && !slices.Contains(managers, entry.Manager) {
			managers = append(managers, entry.Manager)
		}
	}
	if len(managers) == 0 {
		return "is in no bundle"
	}
	return "is in no bundle, and was written by " + strings.Join(managers, ", ")
}

// Unrecorded sorts the objects that carry the bundle's id. made are those that an update made before it was killed,
// which no state recorded. copies may be the work of a backup or a replicator, and are not the bundle's.
func (p Policy) Unrecorded(recorded []Object, marked []kube.Observation) (made, copies []Object) {
	known, names := map[types.UID]bool{}, map[ident.Key]bool{}
	for _, o := range recorded {
		names[o.ID.Unplaced()] = true
		if p.Ownership(o) == Owned {
			known[o.Live.UID()] = true
		}
	}
	for _, live := range marked {
		key := live.Ref.Identity()
		entry := inventory.Entry{Key: key, Namespace: key.Namespace, Version: live.Ref.Version, UID: live.UID()}
		o := recordedObject(p.Config.Namespace, entry).withLive(live)
		madeByController := len(live.Meta.OwnerReferences) > 0 || !marks.WereApplied(live.Meta)
		switch {
		case known[live.UID()], madeByController, marks.Of(live.Meta).Name == "":
		case names[key.Unplaced()], p.needsRelabel(live.Meta):
			copies = append(copies, o)
		default:
			known[live.UID()], made = true, append(made, o)
		}
	}
	return made, copies
}
