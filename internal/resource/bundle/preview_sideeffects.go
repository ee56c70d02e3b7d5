package bundle

import (
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// sideEffects warns of what follows from a plan's changes, and shows nowhere in the objects attribute.
// What cannot be read here is left for the dry run and the apply to report.
func (v preview) sideEffects(p *plan.Plan) {
	whoAmI := sync.OnceValues(func() (api.User, error) { return v.cluster.WhoAmI(v.ctx) })
	found := parallel.Map(v.cluster.Parallelism(), p.Changes, func(c plan.Change) []*report.Problem {
		isDeleted := c.Action == plan.Delete || c.Action == plan.Recreate || c.MayRecreate
		isUpdated := c.Action == plan.Update || c.Action == plan.Adopt
		switch {
		case !c.Live.Exists():
			return nil
		case kinds.IsRoleBinding(c.Kind()) && isDeleted:
			return v.lockout(p, c, whoAmI)
		case c.Kind() == kinds.StatefulSet && isUpdated:
			return v.scaledDownClaims(p.Run, c)
		default:
			return nil
		}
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

func (v preview) scaledDownClaims(r *plan.Run, c plan.Change) []*report.Problem {
	if len(fieldpath.List(c.Desired.Content, "spec", "volumeClaimTemplates")) == 0 {
		return nil
	}
	comparison, write := run.Compare(v.ctx, v.cluster, r, c), plan.WriteOf(r, c)
	next := comparison.Predicted
	if next == nil { // without a dry run, the declared fields count and the others are taken to stay
		spec := map[string]any{}
		maps.Copy(spec, fieldpath.Map(comparison.Live, "spec"))
		maps.Copy(spec, fieldpath.Map(c.Desired.Enforced(c.Desired.Content), "spec"))
		next = map[string]any{"spec": spec}
	}
	next = fieldset.RemoveFrom(next, write.Remove) // a dry run leaves what others own
	for _, place := range write.Leave {
		next = place.Copy(comparison.Live, next)
	}
	var targets []api.Target
	for _, key := range plan.ScaledDownClaims(comparison.Live, next) {
		targets = append(targets, api.Target{Key: key, Version: "v1"})
	}
	var warnings []*report.Problem
	for target, claim := range v.cluster.Observe(v.ctx, targets...) {
		if !claim.Gone() {
			warnings = append(warnings, scaledDown.Errorf("%s, of %s", target.Key, c.Name()))
		}
	}
	return warnings
}
