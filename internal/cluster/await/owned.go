package await

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Nothing in an object says what it owns, so only a full scan, which lists every kind, is sure to find it all.
// The gap between two full scans triples up to this. In between, only likely kinds and those found before are listed.
const longestScanGap = 2 * time.Minute

// finder finds what objects own, again and again during one wait.
// It lists metadata, and fetches whole objects only where an owned one has changed.
type finder struct {
	cluster *kube.Client

	everyKind []api.Resource
	lastScan  time.Time
	scanGap   time.Duration

	hasOwned map[api.Scope]bool // where something owned has been found
	unlisted map[api.Scope]bool // where a list was refused, which is not tried again
	objects  map[types.UID]map[string]any
}

// search is one list to make. An optional one is part of a full scan, and is given up if its API is down.
type search struct {
	api.Scope
	optional bool
}

// listed is an object's metadata, and where it was found.
type listed struct {
	*api.Meta
	scope api.Scope
}

func newFinder(cluster *kube.Client) *finder {
	return &finder{
		cluster: cluster, lastScan: time.Now(), scanGap: 2 * settleTime,
		hasOwned: map[api.Scope]bool{}, unlisted: map[api.Scope]bool{},
	}
}

func (f *finder) find(ctx context.Context, owners []*observed, fullScan bool) (ready.Surroundings, error) {
	searches, err := f.plan(ctx, owners, fullScan)
	if err != nil {
		return ready.Surroundings{}, err
	}
	byOwner, err := f.list(ctx, searches)
	if err != nil {
		return ready.Surroundings{}, err
	}
	owned := descendants(owners, byOwner)
	if err := f.refresh(ctx, owned); err != nil {
		return ready.Surroundings{}, err
	}

	around := ready.Surroundings{Children: map[string][]map[string]any{}, Unlisted: map[string][]schema.GroupKind{}}
	for _, child := range owned {
		f.hasOwned[child.scope] = true
		for _, reference := range child.OwnerReferences {
			if object, uid := f.objects[child.UID], string(reference.UID); object != nil {
				around.Children[uid] = append(around.Children[uid], object)
			}
		}
	}
	for _, s := range searches {
		if f.unlisted[s.Scope] {
			around.Unlisted[s.Namespace] = append(around.Unlisted[s.Namespace], s.GroupKind())
		}
	}
	return around, nil
}

// plan returns the lists that one poll takes, the likeliest first.
func (f *finder) plan(ctx context.Context, owners []*observed, fullScan bool) ([]search, error) {
	if fullScan && slices.ContainsFunc(owners, needsAnyKind) {
		if err := f.discover(ctx); err != nil {
			return nil, err
		}
		f.lastScan, f.scanGap = time.Now(), min(3*f.scanGap, longestScanGap)
	}
	var searches []search
	// What a cluster-scoped object owns can be in any namespace, which is how its empty namespace is listed.
	for _, group := range parallel.GroupBy(owners, func(o *observed) string { return o.Ref.Namespace }) {
		namespace, likely := group[0].Ref.Namespace, likelyKinds(group)
		for _, kind := range likely {
			resource, err := f.cluster.AnyVersion(ctx, kind.WithVersion("v1"))
			if err != nil {
				return nil, err
			}
			searches = append(searches, search{Scope: resource.In(namespace)})
		}
		if !slices.ContainsFunc(group, needsAnyKind) {
			continue
		}
		for _, resource := range f.everyKind {
			scope, canBeOwned := resource.In(namespace), resource.Namespaced || namespace == ""
			matters := fullScan || f.hasOwned[scope] || f.unlisted[scope]
			if canBeOwned && matters && !slices.Contains(likely, resource.GroupKind()) {
				searches = append(searches, search{Scope: scope, optional: !f.hasOwned[scope]})
			}
		}
	}
	return searches, nil
}

func needsAnyKind(o *observed) bool { return o.need.AnyKind }

func likelyKinds(owners []*observed) (likely []schema.GroupKind) {
	for _, o := range owners {
		for _, kind := range o.need.Kinds {
			if !slices.Contains(likely, kind) {
				likely = append(likely, kind)
			}
		}
	}
	return likely
}

// discover learns the cluster's kinds once, each in its preferred version.
func (f *finder) discover(ctx context.Context) error {
	if f.everyKind != nil {
		return nil
	}
	catalog, err := f.cluster.Catalog(ctx)
	for _, preferred := range kube.PreferredVersions(catalog.Resources) {
		if preferred.Listable && !kinds.NeverOwned(preferred.GroupKind()) {
			f.everyKind = append(f.everyKind, preferred)
		}
	}
	return err
}

// list returns what the searches find, under the UID of each owner.
func (f *finder) list(ctx context.Context, searches []search) (map[types.UID][]listed, error) {
	lists, errs := make([][]*api.Meta, len(searches)), make([]error, len(searches))
	parallel.For(f.cluster.Parallelism(), searches, func(i int, s search) { lists[i], errs[i] = f.listOne(ctx, s) })
	byOwner := map[types.UID][]listed{}
	for i, s := range searches {
		if err := errs[i]; err != nil {
			isOnlyThisKind := s.optional && ctx.Err() == nil && !api.IsConnection(err)
			if !isOnlyThisKind && !apierrors.IsForbidden(err) {
				return nil, err
			}
			f.unlisted[s.Scope] = true
		}
		for _, meta := range lists[i] {
			for _, reference := range meta.OwnerReferences {
				byOwner[reference.UID] = append(byOwner[reference.UID], listed{meta, s.Scope})
			}
		}
	}
	return byOwner, nil
}

func (f *finder) listOne(ctx context.Context, s search) ([]*api.Meta, error) {
	if f.unlisted[s.Scope] {
		return nil, nil
	}
	if s.optional {
		if metas, err := f.cluster.Briefly().ListMeta(ctx, s.Scope, kube.Filter{}); !api.IsConnection(err) {
			return metas, err
		}
	}
	return f.cluster.ListMeta(ctx, s.Scope, kube.Filter{})
}

func descendants(owners []*observed, byOwner map[types.UID][]listed) []listed {
	var found []listed
	seen := map[types.UID]bool{}
	addChildren := func(uid types.UID) {
		for _, child := range byOwner[uid] {
			if !seen[child.UID] {
				seen[child.UID] = true
				found = append(found, child)
			}
		}
	}
	for _, o := range owners {
		addChildren(o.UID())
	}
	for i := 0; i < len(found); i++ {
		addChildren(found[i].UID)
	}
	return found
}

// refresh brings f.objects up to date. It lists, since a user who may list a kind need not be allowed to get it.
func (f *finder) refresh(ctx context.Context, owned []listed) error {
	objects := map[types.UID]map[string]any{}
	var changed []listed
	for _, child := range owned {
		known := f.objects[child.UID]
		if fieldpath.Text(known, "metadata", "resourceVersion") == child.ResourceVersion {
			objects[child.UID] = known
		} else {
			objects[child.UID], changed = nil, append(changed, child)
		}
	}
	scopeOf := func(child listed) api.Scope { return child.scope.In(child.Namespace) }
	fetch := func(children []listed) ([]map[string]any, error) {
		var filter kube.Filter
		if len(children) == 1 {
			filter = kube.OnlyName(children[0].Name)
		}
		return f.cluster.List(ctx, scopeOf(children[0]), filter)
	}
	lists, err := parallel.Collect(f.cluster.Parallelism(), parallel.GroupBy(changed, scopeOf), fetch)
	for _, object := range slices.Concat(lists...) {
		uid := types.UID(fieldpath.Text(object, "metadata", "uid"))
		if _, isOwned := objects[uid]; isOwned {
			objects[uid] = object
		}
	}
	f.objects = objects
	return err
}
