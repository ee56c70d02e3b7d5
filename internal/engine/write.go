package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// writeOptions is what a write needs to know of the apply so far.
type writeOptions struct {
	// mayLagUntil is until when a refusal may come from a server that has not seen an earlier write of this apply.
	mayLagUntil time.Time
	// unfinished holds the ids of the creates to label as unfinished on this object.
	unfinished []string
}

// write executes the change to one declared object.
func (e *Engine) write(ctx context.Context, set change.Set, c change.Change, options writeOptions) change.Outcome {
	var formerOwner string // noted at the first try, since the handover of the fields hides it
	outcome := e.execute(ctx, set, c, change.ApplyFailed, func(c change.Change) change.Outcome {
		switch {
		case c.Action == change.None:
			return c.Outcome(change.AlreadyApplied, nil)
		case c.Action == change.Refuse:
			return c.Outcome(change.Unfinished, report.Join(c.Refusals))
		case c.Action == change.Relabel:
			return e.relabel(ctx, set.Policy, c, options)
		case c.Action == change.Succeed:
			return e.succeed(ctx, set.Policy, c)
		case c.Live.Terminating():
			return c.Outcome(change.Unfinished, cmp.Or(e.awaitDeleted(ctx, set.Policy, c)[0].Err, errAgain))
		case c.Action == change.Adopt && c.Ownership != change.Imported && !c.ComesWithNamespace():
			formerOwner = cmp.Or(formerOwner, change.DescribeOwner(c.Live.Meta))
		}
		if c.Kind() == kinds.CRD && c.Live.Exists() {
			return e.upgradeCRD(ctx, set, c, options)
		}
		return e.applyOnce(ctx, set, c, options)
	})
	if outcome.Result == change.Succeeded && set.Policy.Verb == change.Creating {
		owner := change.DescribeOwner(outcome.Live.Meta)
		outcome.Warnings = append(outcome.Warnings, becameSuccessor(set.Policy).Errorf("%s: %s", c.Name(), owner))
	}
	if outcome.Result == change.Written && formerOwner != "" {
		outcome.Warnings = append(outcome.Warnings, tookOver.Errorf("%s: %s", outcome.Live.Ref.Identity(), formerOwner))
	}
	return outcome
}

func (e *Engine) relabel(ctx context.Context, policy change.Policy, c change.Change, o writeOptions) change.Outcome {
	object := e.ssaObject(policy, c, c.Live.Ref)
	object.Marks.Unfinished = o.unfinished
	live, err := object.Relabel(ctx)
	if c.Live = c.Live.Ref.Observed(live); err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	return c.Outcome(change.AlreadyApplied, nil)
}

// applyOnce sends the document. Every request carries the resourceVersion that the
// object's ownership was judged on, so nobody can slip another object in between.
func (e *Engine) applyOnce(ctx context.Context, set change.Set, c change.Change, options writeOptions) change.Outcome {
	resource, err := e.awaitKind(ctx, declaredKind(c))
	if err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	ref := resource.In(c.PatternKey.Namespace).Named(c.ID.Name)
	object := e.ssaObject(set.Policy, c, ref)
	object.Marks.Unfinished = options.unfinished
	result := object.Apply(ctx)
	if result.Live != nil || c.Live.Gone() {
		c.Live = ref.Observed(result.Live)
	}

	outcome := c.Outcome(change.Unfinished, result.Err)
	outcome.Warnings = serverWarnings(c, result)
	if result.MayHaveArrived {
		outcome.Result = change.MayBeWritten
	}
	mayLag := api.IsRefusal(result.Err) && len(result.Conflicts) == 0 && time.Now().Before(options.mayLagUntil)
	switch {
	case result.Err == nil:
		outcome.Result = change.Written
	case api.IsUnserved(result.Err), mayLag:
		outcome.Err = fmt.Errorf("%w: %s", errAgain, c.Explain(result.Err))
	case len(result.Conflicts) > 0, len(result.Immutable) > 0:
		next := e.recreateIfAllowed(ctx, set, c, result, options)
		outcome.Deletion, outcome.Err = next.Deletion, cmp.Or(next.Err, result.Err)
	}
	return outcome
}

// recreateIfAllowed refines the change by a refused write, just as the plan does by a dry run. Its error is
// the refusals or, once it has made a step towards recreating the object, errAgain.
func (e *Engine) recreateIfAllowed(
	ctx context.Context, set change.Set, c change.Change, result ssa.Result, options writeOptions,
) (outcome change.Outcome) {
	evidence := change.Evidence{Writes: map[ident.Key]change.WriteResult{c.ID: asEvidence(set.Policy, c, result)}}
	refined, err := e.guarded(ctx, change.Refine(set.Only(c), evidence))
	switch c = refined.Declared[0]; {
	case err != nil, c.Action != change.Recreate:
		return c.Outcome(change.Unfinished, cmp.Or(err, report.Join(c.Refusals)))
	case c.Ownership == change.Owned:
		outcome = e.requestDeletion(ctx, c)
	default: // nothing is deleted while it carries the id of an earlier try
		outcome = e.relabel(ctx, set.Policy, c, options)
	}
	outcome.Err = cmp.Or(outcome.Err, errAgain)
	return outcome
}

// awaitKind waits until the cluster serves a kind in the declared version.
func (e *Engine) awaitKind(ctx context.Context, gvk schema.GroupVersionKind) (api.Resource, error) {
	resource, err := e.Cluster.AwaitResource(ctx, gvk)
	switch {
	case !errors.Is(err, kube.ErrNotServed):
		return resource, err
	case kinds.BuiltIn(gvk.Group):
		return resource, e.Cluster.WhyNotServed(ctx, gvk)
	default:
		return resource, fmt.Errorf("%w waiting for the cluster to serve %s in %s; "+
			"check that its CRD is installed and established", context.Cause(ctx), gvk.Kind, gvk.GroupVersion())
	}
}
