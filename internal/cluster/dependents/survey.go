// Package dependents finds what depends on an object: what its deletion can take with it, and what a CRD's new
// schema would erase. It only reads. Package plan decides what to make of that.
package dependents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// Survey lists the metadata of every kind wherever some deletions can reach. An owner in a namespace reaches only that
// namespace, and one that has none reaches the whole cluster.
func Survey(ctx context.Context, cluster *kube.Client, q loss.Question) (*loss.Survey, error) {
	s := surveyor{Question: q}
	for _, key := range q.Deleted {
		s.namespaces = append(s.namespaces, key.Namespace)
	}
	s.namespaces = sortedOnce(s.namespaces)
	s.cluster = cluster.ListingWidely(len(s.namespaces))
	if err := s.findKinds(ctx); err != nil {
		return nil, err
	}
	isClusterWide := slices.Contains(s.namespaces, "")
	if err := s.listKinds(ctx, isClusterWide); err != nil {
		return nil, err
	}
	if reached := s.reachedKinds(); !reached[kinds.PersistentVolumeClaim] && !reached[kinds.PersistentVolume] {
		return &s.found, nil
	}
	if err := s.readVolumes(ctx); err != nil {
		return nil, unreadable(fmt.Errorf("reading PersistentVolumes: %w", err))
	}
	if !isClusterWide && s.reachedKinds()[kinds.PersistentVolume] {
		return &s.found, s.listKinds(ctx, true)
	}
	return &s.found, nil
}

type surveyor struct {
	loss.Question
	cluster    *kube.Client
	namespaces []string
	kinds      []api.Resource
	found      loss.Survey
}

func sortedOnce(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// findKinds also reads the CRDs that are deleted and that discovery has left out.
func (s *surveyor) findKinds(ctx context.Context) error {
	catalog, err := s.cluster.EveryKind(ctx)
	if err != nil {
		return unreadable(err)
	}
	for _, down := range catalog.Down {
		s.found.Down = append(s.found.Down, down.String())
	}
	s.kinds = kindsWithData(catalog)
	for _, crd := range s.deletedOf(kinds.CRD) {
		isDefined := func(r api.Resource) bool { return r.CRD() == crd.Ref.Identity() }
		if slices.ContainsFunc(s.kinds, isDefined) {
			continue
		}
		whole, err := s.cluster.Get(ctx, crd.Ref)
		if err != nil {
			return unreadable(err)
		}
		if resource := api.ResourceOfCRD(whole, ""); resource.Kind != "" { // one that was never served has no objects
			s.kinds = append(s.kinds, resource)
		}
	}
	return nil
}

func (s *surveyor) deletedOf(kind schema.GroupKind) []api.Observation {
	return slices.DeleteFunc(slices.Clone(s.Known), func(live api.Observation) bool {
		return live.Ref.GroupKind() != kind || !slices.Contains(s.Deleted, live.Ref.Identity())
	})
}

func (s *surveyor) listKinds(ctx context.Context, isClusterWide bool) error {
	fallback := s.ownNamespaces()
	parts, err := parallel.Collect(s.cluster.Parallelism(), s.kinds, func(r api.Resource) (loss.Survey, error) {
		var part loss.Survey
		var err error
		switch {
		case !isClusterWide && r.Namespaced:
			err = s.list(ctx, &part, r, s.namespaces...)
		case isClusterWide:
			err = s.list(ctx, &part, r, "")
			if len(part.Gaps) > 0 && r.Namespaced { // it may be allowed, or work, in the bundle's namespaces
				err = s.list(ctx, &part, r, fallback...)
			}
		}
		return part, err
	})
	for _, part := range parts {
		s.found.Objects = append(s.found.Objects, part.Objects...)
		s.found.Listed, s.found.Gaps = append(s.found.Listed, part.Listed...), append(s.found.Gaps, part.Gaps...)
	}
	return err
}

// ownNamespaces returns those that the known objects are in, or are.
func (s *surveyor) ownNamespaces() []string {
	var names []string
	for _, live := range s.Known {
		if live.Ref.GroupKind() == kinds.Namespace {
			names = append(names, live.Ref.Name)
		} else if live.Ref.Namespace != "" {
			names = append(names, live.Ref.Namespace)
		}
	}
	return sortedOnce(names)
}

var errNoVersion = errors.New("its CRD serves no version")

// list adds a kind's objects in some namespaces to a survey. A list that may work the next time is an error.
func (s *surveyor) list(ctx context.Context, to *loss.Survey, r api.Resource, namespaces ...string) error {
	for _, namespace := range namespaces {
		scope := r.In(namespace)
		if r.Version == "" {
			to.Gaps = append(to.Gaps, loss.Gap{Scope: scope, Err: errNoVersion})
			continue
		}
		listed, err := listPatiently(ctx, s.cluster, scope, kube.Filter{})
		switch {
		case err == nil:
			to.Listed = append(to.Listed, scope)
			for _, live := range listed {
				to.Objects = append(to.Objects, slim(live))
			}
		case apierrors.IsForbidden(err):
			to.Gaps = append(to.Gaps, loss.Gap{Scope: scope, Err: err})
		case isBroken(ctx, r, err):
			to.Gaps = append(to.Gaps, loss.Gap{Scope: scope, Err: errors.New(plan.WhyUnlisted(err))})
			return nil // every further try could take as long
		default:
			return unreadable(fmt.Errorf("listing %s: %w", r.GroupKind(), err))
		}
	}
	return nil
}

// listPatiently bounds the list of a custom kind. If its conversion is broken, the server says "try again" for ever.
func listPatiently(
	ctx context.Context, cluster *kube.Client, scope api.Scope, filter kube.Filter,
) ([]api.Observation, error) {
	const patience = 10*time.Second + kube.WideListPatience
	if kinds.BuiltIn(scope.Group) {
		return cluster.Briefly().ObserveAll(ctx, scope, filter)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return cluster.Briefly().ObserveAll(ctx, scope, filter)
}

// isBroken reports whether a list has failed as that of a custom kind does while its conversion webhook is down.
func isBroken(ctx context.Context, r api.Resource, err error) bool {
	if kinds.BuiltIn(r.Group) || isFatal(ctx, err) {
		return false
	}
	return api.IsConversionDown(err) || errors.Is(err, context.DeadlineExceeded) || apierrors.IsTooManyRequests(err)
}

func isFatal(ctx context.Context, err error) bool {
	return err != nil && (api.IsConnection(err) || ctx.Err() != nil)
}

func unreadable(err error) error {
	if api.IsConnection(err) {
		return plan.Unreachable.Errorf("%w", err)
	}
	return plan.Unreadable.Errorf("What would go with the deleted objects cannot be checked: %w", err)
}

var onlyOwners = metav1.NewFieldsV1(`{"f:metadata": {"f:ownerReferences": {}}}`)

// slim drops the bulk of an object's metadata where no guard reads it, since a survey may hold all of a cluster's.
func slim(live api.Observation) api.Observation {
	if kinds.IsStorage(live.Ref.GroupKind()) || marks.Of(live.Meta).Name != "" {
		return live
	}
	meta := *live.Meta
	meta.ManagedFields, meta.Annotations = nil, nil
	for _, entry := range live.Meta.ManagedFields {
		if loss.SetsLink(entry) {
			entry.FieldsV1 = onlyOwners
			meta.ManagedFields = append(meta.ManagedFields, entry)
		}
	}
	return live.Ref.Observed(&meta)
}

// reachedKinds returns the kinds of what would go if nothing were spared, the deleted objects included.
func (s *surveyor) reachedKinds() map[schema.GroupKind]bool {
	graph := loss.NewGraph(s.found, s.Known)
	cascade, reached := graph.NewCascade(nil, nil), map[schema.GroupKind]bool{}
	for _, key := range s.Deleted {
		reached[key.GroupKind()] = true
		for _, lost := range cascade.Delete(graph.Find(key)).Lost {
			reached[lost.Ref.GroupKind()] = true
		}
	}
	return reached
}

// readVolumes needs whole objects, for their claims and their reclaim policies.
func (s *surveyor) readVolumes(ctx context.Context) error {
	scope := kube.PersistentVolumes.In("")
	add := func(whole map[string]any) {
		live := scope.Named(ident.Of(whole).Name).Observed(api.MetaOf(whole))
		s.found.Volumes = append(s.found.Volumes, loss.VolumeOf(live, whole))
	}
	err := s.cluster.Each(ctx, scope, add)
	if !apierrors.IsForbidden(err) {
		return err
	}
	s.found.Gaps = append(s.found.Gaps, loss.Gap{Scope: scope, Err: err})
	for _, live := range s.Known { // the bundle's own can be read one by one
		if live.Ref.GroupKind() != kinds.PersistentVolume {
			continue
		}
		whole, err := s.cluster.Get(ctx, live.Ref)
		if err != nil {
			return err
		} else if whole != nil {
			add(whole)
		}
	}
	return nil
}
