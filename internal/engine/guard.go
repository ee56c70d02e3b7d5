package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// guard refuses to delete a Namespace or a CRD that would take others' data
// with it, and spares what an object outside the inventory needs. It returns
// the custom resources that go with their CRDs.
func (r *run) guard(ctx context.Context, f *fates) (instances []*item, err error) {
	family := r.familyOf(slices.Concat(r.declared, f.doomed))
	var mu sync.Mutex
	needed := map[*item]string{}
	err = r.each(filter(f.doomed, func(it *item) bool { return it.live != nil && !it.terminating() }), func(it *item) (err error) {
		var found contents
		switch {
		case it.is(kinds.PersistentVolume):
			found.neededBy, err = r.claimOf(ctx, it, f.doomed)
		case it.is(kinds.CRD), it.is(kinds.Namespace):
			found, err = r.inspect(ctx, it, family)
		}

		mu.Lock()
		defer mu.Unlock()
		switch {
		case kube.IsConnection(err) || err != nil && ctx.Err() != nil:
			return r.failure(unreadable, it, err)
		case err != nil && !r.config.ForceDestroy && !it.is(kinds.PersistentVolume):
			return blocked.Errorf("%s: what it holds cannot be checked: %w", it.name(), err)
		case found.neededBy != "":
			needed[it] = found.neededBy + " needs it"
		case len(found.blockers) > 0:
			return blocked.Errorf("%s holds %s", it.name(), firstFew(slices.Sorted(slices.Values(found.blockers)), 20))
		case it.is(kinds.CRD):
			instances = append(instances, found.others...)
		}
		return nil
	})
	f.spare(func(it *item) string { return needed[it] })
	return instances, err
}

// contents is what a Namespace or a CRD holds besides the bundle's own objects.
type contents struct {
	others   []*item
	blockers []string
	// neededBy names an object that this bundle has released, and so must not take down.
	neededBy string
}

func (r *run) inspect(ctx context.Context, holder *item, family *family) (found contents, err error) {
	held, err := r.contentsOf(ctx, holder)
	found.others = filter(held, func(it *item) bool { return !family.members[it.live.UID] })
	for _, it := range found.others {
		switch owner := marks.Of(it.live); {
		case it.terminating():
		case r.wasKept(it):
			found.neededBy = it.name() + ", which was kept,"
		case !r.config.ForceDestroy && (holder.is(kinds.CRD) || r.isPrecious(it)):
			kin, err := family.kinship(ctx, it.live)
			if err != nil {
				return found, err
			}
			if kin == unrelated {
				found.blockers = append(found.blockers, it.name()+ownerSuffix(owner, r.owner))
			}
		}
	}
	return found, err
}

// wasKept reports whether this bundle has released an object, under its present name or, if keep still names it, under any.
func (r *run) wasKept(it *item) bool {
	owner := marks.Of(it.live)
	return owner.ID == "" && len(it.live.OwnerReferences) == 0 &&
		(owner.Name == r.owner.Name || owner.Name != "" && r.config.Keep.Matches(r.patternKey(it)))
}

// isPrecious reports whether an object is worth stopping a Namespace's deletion for.
func (r *run) isPrecious(it *item) bool {
	owner := marks.Of(it.live)
	return it.is(kinds.PersistentVolumeClaim) || kinds.IsWorkload(it.id.GroupKind()) ||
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
	if holder.is(kinds.CRD) {
		scopes, err := r.scopeOfCRD(ctx, holder)
		if err != nil {
			return nil, err
		}
		return r.listAll(ctx, scopes, kube.Filter{}, nil)
	}
	byKind, err := r.listableKinds(ctx)
	if err != nil {
		return nil, err
	}
	var scopes []kube.Scope
	for _, kind := range filter(byKind, func(kind kube.Resource) bool { return kind.Namespaced }) {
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
