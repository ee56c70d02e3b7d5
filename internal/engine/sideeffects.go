package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// reportSideEffects warns of what follows from a plan's changes, and shows nowhere in the objects attribute.
// What cannot be read here is left for the dry run and the apply to report.
func (e *Engine) reportSideEffects(ctx context.Context, set change.Set, warnings *report.Warnings) {
	whoAmI := sync.OnceValues(func() (api.User, error) { return e.Cluster.WhoAmI(ctx) })
	found := parallel.Map(e.Cluster.Parallelism(), set.All(), func(c change.Change) []*report.Problem {
		isDeleted := c.Action == change.Delete || c.Action == change.Recreate || c.MayRecreate
		isUpdated := c.Action == change.Update || c.Action == change.Adopt
		switch {
		case !c.Live.Exists():
			return nil
		case kinds.IsRoleBinding(c.Kind()) && isDeleted:
			return e.lockout(ctx, set, c, whoAmI)
		case c.Kind() == kinds.StatefulSet && isUpdated:
			return e.scaledDownClaims(ctx, set.Policy, c)
		default:
			return nil
		}
	})
	warnings.Add(slices.Concat(found...)...)
}

func (e *Engine) lockout(
	ctx context.Context, set change.Set, c change.Change, whoAmI func() (api.User, error),
) []*report.Problem {
	user, err := whoAmI()
	if err != nil || change.IsSuperuser(user) || set.ReplacesBinding(c, user) {
		return nil
	}
	if binding, _ := e.Cluster.Get(ctx, c.Live.Ref); !change.Binds(binding, c.ID.Namespace, user) {
		return nil
	}
	topic := lockedOutByRecreate
	if c.Action == change.Delete {
		topic = lockedOutByDelete
	}
	return []*report.Problem{topic.Errorf("%s gives rights to %s", c.Name(), user.Name)}
}

func (e *Engine) scaledDownClaims(ctx context.Context, policy change.Policy, c change.Change) []*report.Problem {
	if len(fieldpath.List(c.Desired.Content, "spec", "volumeClaimTemplates")) == 0 {
		return nil
	}
	comparison, _ := e.ssaObject(policy, c, c.Live.Ref).Compare(ctx)
	next := comparison.Predicted
	if next == nil { // without a dry run, the declared fields count and the others are taken to stay
		spec := map[string]any{}
		maps.Copy(spec, fieldpath.Map(comparison.Live, "spec"))
		maps.Copy(spec, fieldpath.Map(c.Desired.Enforced(c.Desired.Content), "spec"))
		next = map[string]any{"spec": spec}
	}
	next = fieldset.RemoveFrom(next, policy.FieldsToTake(c)) // a dry run leaves what others own
	for _, place := range c.FieldsToLeave() {
		next = place.Copy(comparison.Live, next)
	}
	var targets []api.Target
	for _, key := range change.ScaledDownClaims(comparison.Live, next) {
		targets = append(targets, api.Target{Key: key, Version: "v1"})
	}
	var warnings []*report.Problem
	for target, claim := range e.Cluster.Observe(ctx, targets...) {
		if !claim.Gone() {
			warnings = append(warnings, scaledDown.Errorf("%s, of %s", target.Key, c.Name()))
		}
	}
	return warnings
}
