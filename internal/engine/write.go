package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ssa"
)

// schemaLag is how long after a CRD's write a server may still judge its objects by the old schema.
const schemaLag = 3 * time.Second

// writeAll executes the changes to the declared objects, wave by wave.
func (e *Engine) writeAll(ctx context.Context, set change.Set, journal *journal) error {
	order, _ := set.ApplyOrder() // decideApply has refused a cycle
	dependencies, _ := set.Dependencies()
	oldSchemaUntil := map[*bundle.Object]time.Time{} // by CRD
	done := 0
	for i, wave := range order {
		// Each kind has workers of its own, so that one which is not served yet holds up no other.
		// The client still bounds the requests in flight.
		byKind := parallel.GroupBy(wave, declaredKind)
		wave = slices.Concat(byKind...)
		outcomes := slices.Concat(parallel.Map(len(byKind), byKind, func(changes []change.Change) []change.Outcome {
			return parallel.Map(e.Cluster.Parallelism(), changes, func(c change.Change) change.Outcome {
				return e.write(ctx, set, c, oldSchemaUntil[c.DefinedBy])
			})
		})...)
		if err := journal.add(outcomes...); err != nil {
			return err
		}
		done += len(wave)
		e.progressf(ctx, set.Policy, "%d of %d applied", done, len(set.Declared))

		var awaited []change.Change
		contentsHaveGone := false
		for j, c := range wave {
			wasReplaced := c.Live.Exists() && outcomes[j].Live.UID() != c.Live.UID()
			contentsHaveGone = contentsHaveGone || (wasReplaced && kinds.ContainsObjects(c.Kind()))
			if outcomes[j].Result == change.Written {
				oldSchemaUntil[c.Desired] = time.Now().Add(schemaLag)
			}
			if c.Live = outcomes[j].Live; dependencies[c.ID] {
				awaited = append(awaited, c)
			}
		}
		if contentsHaveGone {
			e.decideAgain(ctx, set, order[i+1:], journal)
		}
		if err := e.wait(ctx, set, awaited, journal); err != nil {
			return err
		}
	}
	return nil
}

// decideAgain observes the objects of waves anew, and replaces their changes.
func (e *Engine) decideAgain(ctx context.Context, set change.Set, waves [][]change.Change, journal *journal) {
	var targets []kube.Target
	for _, c := range slices.Concat(waves...) {
		targets = append(targets, c.Target())
	}
	observed := e.Cluster.Observe(ctx, targets...)
	for _, wave := range waves {
		for i, c := range wave {
			wave[i] = set.DecideAgain(c, observed[c.Target()])
			journal.outcomes = append(journal.outcomes, wave[i].Outcome(change.Unfinished, nil))
		}
	}
}

// write executes the change to one declared object.
func (e *Engine) write(ctx context.Context, set change.Set, c change.Change, oldSchemaUntil time.Time) change.Outcome {
	var formerOwner string // noted at the first try, since the handover of the fields hides it
	outcome := e.execute(ctx, set, c, change.ApplyFailed, func(c change.Change) change.Outcome {
		switch {
		case c.Action == change.None:
			return c.Outcome(change.AlreadyApplied, nil)
		case c.Action == change.Refuse:
			return c.Outcome(change.Unfinished, report.Join(c.Refusals))
		case c.Action == change.Relabel:
			return e.relabel(ctx, set.Policy, c)
		case c.Live.Terminating():
			return c.Outcome(change.Unfinished, cmp.Or(e.awaitDeleted(ctx, set.Policy, c)[0].Err, errAgain))
		case c.Ownership == change.SameName, c.Ownership == change.Adoptable && !c.ComesWithNamespace():
			formerOwner = cmp.Or(formerOwner, change.DescribeOwner(c.Live.Meta))
		}
		return e.applyOnce(ctx, set, c, oldSchemaUntil)
	})
	if outcome.Result == change.Written && formerOwner != "" {
		outcome.Warnings = append(outcome.Warnings, tookOver.Errorf("%s: %s", outcome.Live.Ref.Identity(), formerOwner))
	}
	return outcome
}

func (e *Engine) relabel(ctx context.Context, policy change.Policy, c change.Change) change.Outcome {
	live, err := e.ssaObject(policy, c, c.Live.Ref).Relabel(ctx)
	if c.Live = c.Live.Ref.Observed(live); err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	return c.Outcome(change.AlreadyApplied, nil)
}

// applyOnce sends the document. Every request carries the resourceVersion that the
// object's ownership was judged on, so nobody can slip another object in between.
func (e *Engine) applyOnce(
	ctx context.Context, set change.Set, c change.Change, oldSchemaUntil time.Time,
) change.Outcome {
	resource, err := e.awaitKind(ctx, declaredKind(c))
	if err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	ref := resource.In(c.PatternKey.Namespace).Named(c.ID.Name)
	result := e.ssaObject(set.Policy, c, ref).Apply(ctx)
	if result.Live != nil || c.Live.Gone() {
		c.Live = ref.Observed(result.Live)
	}

	outcome := c.Outcome(change.Unfinished, result.Err)
	outcome.Warnings = serverWarnings(c, result)
	if result.MayHaveArrived {
		outcome.Result = change.MayBeWritten
	}
	mayMeetOldSchema := kube.IsRefusal(result.Err) && len(result.Conflicts) == 0 && time.Now().Before(oldSchemaUntil)
	switch {
	case result.Err == nil:
		outcome.Result = change.Written
	case kube.IsUnserved(result.Err), mayMeetOldSchema: // this server lags behind the CRD
		outcome.Err = fmt.Errorf("%w: %s", errAgain, c.Explain(result.Err))
	case len(result.Conflicts) > 0, len(result.Immutable) > 0:
		outcome.Err = cmp.Or(e.recreateIfAllowed(ctx, set, c, result), result.Err)
	}
	return outcome
}

// recreateIfAllowed refines the change by a refused write, just as the plan does by a dry run. It returns
// the refusals or, once it has deleted an object that is to be recreated, errAgain.
func (e *Engine) recreateIfAllowed(ctx context.Context, set change.Set, c change.Change, result ssa.Result) error {
	evidence := change.Evidence{Writes: map[ident.Key]change.WriteResult{c.ID: asEvidence(set.Policy, c, result)}}
	refined, err := e.guarded(ctx, change.Refine(set.Only(c), evidence))
	if c = refined.Declared[0]; err != nil || c.Action != change.Recreate {
		return cmp.Or(err, report.Join(c.Refusals))
	}
	return cmp.Or(e.Cluster.Delete(ctx, c.Live.Ref, c.Live.Meta), errAgain)
}

// awaitKind waits until the cluster serves a kind in the declared version.
func (e *Engine) awaitKind(ctx context.Context, gvk schema.GroupVersionKind) (kube.Resource, error) {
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
