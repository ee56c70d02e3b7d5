package ssa

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
)

// DryRunIn tries the creation of the object in another namespace. Of the errors,
// only those that api.IsInvalidField hold for its own namespace too.
func (o Object) DryRunIn(ctx context.Context, namespace string) error {
	content, err := o.contentOver(ctx, nil)
	if err != nil {
		return err
	}
	apply := kube.Apply{Object: content, Manager: o.Managers.Name, DryRun: true} // never over an object that is there
	_, _, err = o.Cluster.Apply(ctx, o.Ref.In(namespace).Named(o.Ref.Name), apply)
	return err
}
