package run

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/migrate"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// migrate takes one step of a CRD's migration.
func (c Cluster) migrate(
	ctx context.Context, o *plan.Outcome, step func(migrate.CRD, context.Context) (*api.Meta, error),
) {
	live, err := step(migrate.CRD{
		Cluster: c.Client, Ref: o.After.Ref, Live: o.After.Meta,
		Manager: o.Op.Write.Managers.Name, Progress: c.Progress, Migration: o.Op.Migration,
	}, ctx)
	o.After, o.Err = o.After.Ref.Observed(live), err
}
