package bundle

import (
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// lockouts warns of the deletions that take rights from the provider's own user.
func (v preview) lockouts(p *plan.Plan) {
	whoAmI := sync.OnceValues(func() (api.User, error) { return v.cluster.WhoAmI(v.ctx) })
	bindings := plan.Where(p.Changes, func(c plan.Change) bool {
		isDeleted := c.Action == plan.Delete || c.Action == plan.Recreate || c.MayRecreate
		return isDeleted && c.Live.Exists() && kinds.IsRoleBinding(c.Kind())
	})
	found := parallel.Map(v.cluster.Parallelism(), bindings, func(c plan.Change) []*report.Problem {
		return v.lockout(p, c, whoAmI)
	})
	v.w.Add(slices.Concat(found...)...)
}

func (v preview) lockout(p *plan.Plan, c plan.Change, whoAmI func() (api.User, error)) []*report.Problem {
	user, err := whoAmI()
	if err != nil || plan.IsSuperuser(user) || p.ReplacesBinding(c, user) {
		return nil
	}
	if binding, _ := v.cluster.Get(v.ctx, c.Live.Ref); !plan.Binds(binding, c.ID.Namespace, user) {
		return nil
	}
	topic := lockedOutByRecreate
	if c.Action == plan.Delete {
		topic = lockedOutByDelete
	}
	return []*report.Problem{topic.Errorf("%s gives rights to %s", c.Name(), user.Name)}
}
