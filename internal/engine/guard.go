package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// contents is what the guard found in the Namespaces and CRDs that are to be deleted.
type contents struct {
	// needed gives the reason for each that must stay, for an object that this bundle released earlier.
	needed map[*item]string
	// instances are the custom resources that go with their CRDs and are not in the inventory.
	instances []*item
}

// guard refuses to delete a Namespace or a CRD that would take others' data with it.
func (r *run) guard(ctx context.Context, doomed []*item) (contents, error) {
	found := contents{needed: map[*item]string{}}
	family := r.family()

	var mu sync.Mutex
	err := r.each(filter(doomed, func(it *item) bool { return it.is(ident.CRD) || it.is(ident.Namespace) && !r.config.ForceDestroy }), func(holder *item) error {
		if holder.terminating() {
			return nil
		}
		held, err := r.contentsOf(ctx, holder)
		var blockers []string
		kept := ""
		held = filter(held, func(it *item) bool { return !family.members[it.live.UID] })
		for _, it := range held {
			if err != nil || r.config.ForceDestroy {
				break
			}
			var related bool
			switch owner := marks.Of(it.live); {
			case it.terminating():
			case owner.ID == "" && owner.Name == r.owner.Name && len(it.live.OwnerReferences) == 0:
				kept = it.name() + ", which was kept, needs it"
			case holder.is(ident.CRD) || r.isPrecious(it):
				if related, err = family.includes(ctx, it); !related {
					blockers = append(blockers, it.name()+ownerSuffix(owner, r.owner))
				}
			}
		}

		mu.Lock()
		defer mu.Unlock()
		switch {
		case kube.IsConnection(err) || err != nil && ctx.Err() != nil:
			return r.failure(unreadable, holder, err)
		case err != nil && !r.config.ForceDestroy:
			return blocked.Errorf("%s: what it holds cannot be checked: %w", holder.name(), err)
		case kept != "":
			found.needed[holder] = kept
		case len(blockers) > 0:
			slices.Sort(blockers)
			return blocked.Errorf("%s holds %s", holder.name(), firstFew(blockers, 20))
		case holder.is(ident.CRD):
			found.instances = append(found.instances, held...)
		}
		return nil
	})
	return found, err
}

// isPrecious reports whether an object is worth stopping a Namespace's deletion for.
func (r *run) isPrecious(it *item) bool {
	owner := marks.Of(it.live)
	return it.is(ident.Claim) || slices.Contains(ident.Workloads, it.id.GroupKind()) ||
		owner.ID != r.owner.ID && owner.Name != "" && wasApplied(it.live)
}

// wasApplied tells a bundle's object from one onto which a controller has copied its marks.
func wasApplied(live *kube.Meta) bool {
	return slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && ownsMarks(entry)
	})
}

func ownerSuffix(owner, self marks.Owner) string {
	if owner.Name == "" || owner.ID == self.ID {
		return ""
	}
	return fmt.Sprintf(" (bundle %q)", owner.Name)
}

func (r *run) contentsOf(ctx context.Context, holder *item) ([]*item, error) {
	if holder.is(ident.CRD) {
		scopes, err := r.scopeOfCRD(ctx, holder)
		if err != nil {
			return nil, err
		}
		return r.listAll(ctx, scopes, kube.Filter{}, nil)
	}
	kinds, err := r.listableKinds(ctx)
	if err != nil {
		return nil, err
	}
	var scopes []kube.Scope
	for _, kind := range filter(kinds, func(kind kube.Resource) bool { return kind.Namespaced }) {
		scopes = append(scopes, kind.In(holder.id.Name))
	}
	return r.listAll(ctx, scopes, kube.Filter{}, nil)
}

// scopeOfCRD goes by the CRD itself. It prefers the stored version, which needs no conversion webhook.
func (r *run) scopeOfCRD(ctx context.Context, holder *item) ([]kube.Scope, error) {
	crd, err := r.Cluster.Get(ctx, holder.ref)
	if err != nil || fieldpath.Text(crd, "status", "acceptedNames", "kind") == "" { // it has never been served
		return nil, err
	}
	resource := kube.Resource{Plural: fieldpath.Text(crd, "spec", "names", "plural"), Namespaced: fieldpath.Text(crd, "spec", "scope") == "Namespaced", Listable: true}
	resource.Group, resource.Kind = fieldpath.Text(crd, "spec", "group"), fieldpath.Text(crd, "spec", "names", "kind")
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		if fieldpath.Get(version, "served") == true && (resource.Version == "" || fieldpath.Get(version, "storage") == true) {
			resource.Version = fieldpath.Text(version, "name")
		}
	}
	if resource.Version == "" {
		return nil, errors.New("it serves no version")
	}
	return []kube.Scope{resource.In("")}, nil
}
