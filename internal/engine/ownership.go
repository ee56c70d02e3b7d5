package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// standing is a live object's relation to the bundle.
type standing int

const (
	absent    standing = iota
	ours               // the only standing that allows a delete
	namesake           // made by an earlier try at this bundle
	imported           // recorded by an import
	adoptable          // allowed by adopt
	theirs
)

func (r *run) standingOf(it *item) standing {
	if it.live == nil {
		return absent
	}
	owner := marks.Of(it.live)
	// Where another object was recorded, a bundle of the same name is a twin in another cluster.
	twin := it.entry.UID != "" && it.entry.UID != it.live.UID && owner.ID != ""
	switch {
	case it.entry.Owns(it.live, r.owner.ID):
		return ours
	case it.entry.Authorises(it.live):
		return imported
	case owner.Name == r.owner.Name && !twin, r.prior.ID == plannedID && r.memory.isFailedCreate(owner.ID):
		return namesake
	case r.config.Adopt == bundle.AdoptAlways, owner.ID == "" && (r.config.Adopt == bundle.AdoptUnowned || r.comesWithNamespace(it)):
		return adoptable
	default:
		return theirs
	}
}

// namespaceFurniture is what controllers put into every new Namespace, racing the bundle that declares both.
var namespaceFurniture = []ident.Key{{Kind: "ServiceAccount", Name: "default"}, {Kind: "ConfigMap", Name: "kube-root-ca.crt"}}

func (r *run) comesWithNamespace(it *item) bool {
	return slices.Contains(namespaceFurniture, it.id.Unplaced()) && r.namespaceOf(it) != nil
}

// namespaceOf returns the declared Namespace that an item is in, or nil.
func (r *run) namespaceOf(it *item) *item {
	name := it.id.Namespace
	if !it.served && it.object != nil {
		name = it.object.Key.Namespace
	}
	if name == "" || it.is(kinds.Namespace) {
		return nil
	}
	return r.find(ident.Key{Kind: kinds.Namespace.Kind, Name: name})
}

// refuseForeign fails for every item that exists and may not be written.
func (r *run) refuseForeign(items []*item) error {
	var errs []error
	for _, it := range items {
		if r.standingOf(it) == theirs && !it.terminating() {
			errs = append(errs, notOurs.Errorf("%s: %s", it, describeOwner(it.live)))
		}
	}
	return errors.Join(errs...)
}

// describeOwner says whose an object is, as well as it can be told.
func describeOwner(live *kube.Meta) string {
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

// vanished reports whether the bundle had objects and the cluster holds none
// of them: it has been emptied or replaced, or is another one.
func (r *run) vanished() bool {
	witnesses := filter(r.items(), func(it *item) bool { return it.entry.UID != "" && !it.entry.SelfDeleting })
	return len(witnesses) > 0 && !slices.ContainsFunc(witnesses, func(it *item) bool {
		return it.unseen != nil || it.live != nil && (it.live.UID == it.entry.UID || marks.Of(it.live).ID == r.owner.ID)
	})
}

func (r *run) warnOfWrongCluster() {
	if was := r.prior.Inventory.Host; was != "" && was != r.Cluster.Host() {
		r.warnings.Addf(wrongCluster, "The bundle was applied to %s, and the provider now points at %s.", was, r.Cluster.Host())
	} else {
		r.warnings.Addf(wrongCluster, "The provider points at %s.", r.Cluster.Host())
	}
}
