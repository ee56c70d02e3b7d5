package run

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// readEdit returns what an apply is about to change, if its op asks for that and the user may read it.
func (c Cluster) readEdit(ctx context.Context, op plan.Op, ref api.Ref) (*api.Edit, error) {
	if op.Edit == nil {
		return nil, nil
	}
	earlier, err := c.Get(ctx, ref)
	if earlier == nil {
		if apierrors.IsForbidden(err) {
			err = nil
		}
		return nil, err
	}
	edit := *op.Edit
	edit.Earlier = earlier
	return &edit, nil
}
