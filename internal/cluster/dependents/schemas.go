package dependents

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// InspectSchemas adds to the evidence what writing some of a plan's CRDs would do to the cluster's objects and to the
// bundle's documents. compare makes a CRD's dry run. The error is for losing the cluster; others are evidence.
func InspectSchemas(
	ctx context.Context, cluster *kube.Client, compare func(plan.Change) plan.Comparison,
	p *plan.Plan, crds []plan.Change, evidence plan.Evidence,
) error {
	in := schemaInspection{cluster: cluster, compare: compare, p: p}
	in.mutators = sync.OnceValues(func() ([]map[string]any, error) { return in.listMutators(ctx) })
	found, err := parallel.Collect(cluster.Parallelism(), crds, func(crd plan.Change) (schemaFindings, error) {
		findings, err := in.inspect(ctx, crd)
		if err != nil && !isFatal(ctx, err) {
			return schemaFindings{upgrade: plan.UnknownUpgrade(err)}, nil
		}
		return findings, crd.Failure(plan.Unreadable, err)
	})
	for i, findings := range found {
		evidence.Upgrades[crds[i].ID] = findings.upgrade
		maps.Copy(evidence.Documents, findings.documents)
	}
	return err
}

type schemaInspection struct {
	cluster  *kube.Client
	compare  func(plan.Change) plan.Comparison
	p        *plan.Plan
	mutators func() ([]map[string]any, error)
}

type schemaFindings struct {
	upgrade   *plan.Upgrade // nil if no schema changes
	documents map[ident.Key]plan.DocumentCheck
}

func (in schemaInspection) inspect(ctx context.Context, crd plan.Change) (found schemaFindings, err error) {
	after := crd.Desired.Content
	isUpdated := crd.Live.Exists() && crd.Action != plan.Recreate
	if !isUpdated || !plan.MayChangeSchema(in.p.Run, crd) {
		found.documents = in.p.CheckDocuments(crd, after, false)
		// A fault is believed only of the CRD as the cluster will have it, which may hold others' parts.
		if !isUpdated || len(found.documents) == 0 {
			return found, in.completeChecks(ctx, crd, found.documents)
		}
	}

	live, after, err := in.beforeAndAfter(ctx, crd)
	if after == nil || err != nil {
		return schemaFindings{}, err
	}
	found.upgrade = in.p.NewUpgrade(live, after)
	if found.upgrade != nil {
		if err := VisitObjects(ctx, in.cluster, live, found.upgrade); err != nil {
			return found, err
		}
	}
	found.documents = in.p.CheckDocuments(crd, after, found.upgrade != nil)
	return found, in.completeChecks(ctx, crd, found.documents)
}

// beforeAndAfter returns a CRD as it is and as it would be stored. after is nil if it cannot be updated in place.
func (in schemaInspection) beforeAndAfter(
	ctx context.Context, crd plan.Change,
) (live, after map[string]any, err error) {
	live, err = in.cluster.Get(ctx, crd.Live.Ref)
	if live == nil || err != nil {
		return nil, nil, err
	}
	if openapi.Define(live).Equal(openapi.Define(crd.Desired.Content)) {
		return live, live, nil
	}
	comparison := in.compare(crd)
	if isFatal(ctx, comparison.Err) || len(api.ImmutableFields(comparison.Refusal)) > 0 {
		return nil, nil, comparison.Err
	}
	return live, plan.CRDAfter(in.p.Run, crd, live, comparison.Predicted), nil
}

// VisitObjects shows an upgrade the objects of its live CRD. The error is for losing the cluster.
func VisitObjects(ctx context.Context, cluster *kube.Client, live map[string]any, upgrade *plan.Upgrade) error {
	for _, version := range upgrade.VersionsToList() {
		resource := api.ResourceOfCRD(live, version)
		// The new CRD may be the repair of a conversion webhook that is down, so this does not wait for one.
		err := cluster.Briefly().Each(ctx, resource.In(""), func(object map[string]any) {
			upgrade.Visit(version, object)
		})
		if isFatal(ctx, err) {
			return err
		} else if err != nil {
			upgrade.NotListed(version, err)
		}
	}
	return visitRoundTrips(ctx, cluster, live, upgrade)
}

// completeChecks fetches what may excuse the faults of documents. What cannot be read stays in doubt.
func (in schemaInspection) completeChecks(
	ctx context.Context, crd plan.Change, checks map[ident.Key]plan.DocumentCheck,
) error {
	for _, c := range in.p.Declared {
		check := checks[c.ID]
		if !check.MayBeExcused() {
			continue
		}
		mutators, err := in.mutators()
		check.NeverMutated = err == nil && !in.p.MayMutate(crd, mutators)
		if !isFatal(ctx, err) && check.NeverMutated && c.Live.Exists() && c.Live.Ref.Version == c.Desired.Version {
			check.Live, err = in.cluster.Briefly().Get(ctx, c.Live.Ref)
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
