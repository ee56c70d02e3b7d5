package dependents

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// ObjectReader is a Reader that also lists whole objects.
type ObjectReader interface {
	Reader
	Each(context.Context, api.Scope, func(map[string]any)) error
}

// Prediction is the answer to the dry run of a change: the object as the server would store it, or a refusal.
type Prediction struct {
	Object  map[string]any
	Refusal error
}

// Predictor makes that dry run.
type Predictor func(context.Context, change.Change) (Prediction, error)

// InspectSchemas finds out what writing some of a set's CRDs would do to the cluster's objects and to the bundle's
// documents. The error is for losing the cluster; others are part of the evidence.
func InspectSchemas(
	ctx context.Context, cluster ObjectReader, predict Predictor, set change.Set, crds []change.Change,
) (change.Evidence, error) {
	in := schemaInspection{cluster: cluster, predict: predict, set: set}
	in.mutators = sync.OnceValues(func() ([]map[string]any, error) { return in.listMutators(ctx) })
	found, err := parallel.Collect(cluster.Parallelism(), crds, func(crd change.Change) (schemaFindings, error) {
		findings, err := in.inspect(ctx, crd)
		if err != nil && !isFatal(ctx, err) {
			return schemaFindings{upgrade: change.UnknownUpgrade(err)}, nil
		}
		return findings, crd.Failure(change.Unreadable, err)
	})
	evidence := change.Evidence{
		Upgrades: map[ident.Key]*change.Upgrade{}, Documents: map[ident.Key]change.DocumentCheck{},
	}
	for i, findings := range found {
		evidence.Upgrades[crds[i].ID] = findings.upgrade
		maps.Copy(evidence.Documents, findings.documents)
	}
	return evidence, err
}

type schemaInspection struct {
	cluster  ObjectReader
	predict  Predictor
	set      change.Set
	mutators func() ([]map[string]any, error)
}

type schemaFindings struct {
	upgrade   *change.Upgrade // nil if no schema changes
	documents map[ident.Key]change.DocumentCheck
}

func (in schemaInspection) inspect(ctx context.Context, crd change.Change) (found schemaFindings, err error) {
	after := crd.Desired.Content
	isUpdated := crd.Live.Exists() && crd.Action != change.Recreate
	if !isUpdated || !in.set.Policy.MayChangeSchema(crd) {
		found.documents = in.set.CheckDocuments(crd, after, false)
		// A fault is believed only of the CRD as the cluster will have it, which may hold others' parts.
		if !isUpdated || len(found.documents) == 0 {
			return found, in.completeChecks(ctx, crd, found.documents)
		}
	}

	live, after, err := in.beforeAndAfter(ctx, crd)
	if after == nil || err != nil {
		return schemaFindings{}, err
	}
	if found.upgrade = in.set.NewUpgrade(crd, live, after); found.upgrade != nil {
		if err := in.visitObjects(ctx, live, found.upgrade); err != nil {
			return found, err
		}
	}
	found.documents = in.set.CheckDocuments(crd, after, found.upgrade != nil)
	return found, in.completeChecks(ctx, crd, found.documents)
}

// beforeAndAfter returns a CRD as it is and as it would be stored. after is nil if it cannot be updated in place.
func (in schemaInspection) beforeAndAfter(
	ctx context.Context, crd change.Change,
) (live, after map[string]any, err error) {
	live, err = in.cluster.Get(ctx, crd.Live.Ref)
	if live == nil || err != nil {
		return nil, nil, err
	}
	if openapi.Define(live).Equal(openapi.Define(crd.Desired.Content)) {
		return live, live, nil
	}
	prediction, err := in.predict(ctx, crd)
	if isFatal(ctx, err) || len(api.ImmutableFields(prediction.Refusal)) > 0 {
		return nil, nil, err
	}
	return live, in.set.Policy.CRDAfter(crd, live, prediction.Object), nil
}

func (in schemaInspection) visitObjects(ctx context.Context, live map[string]any, upgrade *change.Upgrade) error {
	for _, version := range upgrade.VersionsToList() {
		resource := api.ResourceOfCRD(live, version)
		// The new CRD may be the repair of a conversion webhook that is down, so this does not wait for one.
		err := in.cluster.Each(kube.Briefly(ctx), resource.In(""), func(object map[string]any) {
			upgrade.Visit(version, object)
		})
		if isFatal(ctx, err) {
			return err
		} else if err != nil {
			upgrade.NotListed(version, err)
		}
	}
	return nil
}

// completeChecks fetches what may excuse the faults of documents. What cannot be read stays in doubt.
func (in schemaInspection) completeChecks(
	ctx context.Context, crd change.Change, checks map[ident.Key]change.DocumentCheck,
) error {
	for _, c := range in.set.Declared {
		check := checks[c.ID]
		if !check.MayBeExcused() {
			continue
		}
		mutators, err := in.mutators()
		check.NeverMutated = err == nil && !in.set.MayMutate(crd, mutators)
		if !isFatal(ctx, err) && check.NeverMutated && c.Live.Exists() && c.Live.Ref.Version == c.Desired.Version {
			check.Live, err = in.cluster.Get(kube.Briefly(ctx), c.Live.Ref)
		}
		if isFatal(ctx, err) {
			return err
		}
		checks[c.ID] = check
	}
	return nil
}

// listMutators returns the cluster's mutating webhook configurations and admission policies.
func (in schemaInspection) listMutators(ctx context.Context) (mutators []map[string]any, err error) {
	for kind := range kinds.MutationRules {
		resource, err := in.cluster.AnyVersion(ctx, kind.WithVersion("v1"))
		if err == nil {
			err = in.cluster.Each(ctx, resource.In(""), func(o map[string]any) { mutators = append(mutators, o) })
		}
		if err != nil && !errors.Is(err, kube.ErrNotServed) {
			return nil, err
		}
	}
	return mutators, nil
}
