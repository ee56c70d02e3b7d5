package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/dependents"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// withUnfinished tells the policy which other creates of its name have not finished.
// Their label is on one of their objects, which the body may no longer have.
func (e *Engine) withUnfinished(ctx context.Context, p change.Policy, objects []change.Object) (change.Policy, error) {
	var observed []api.Observation
	for _, o := range objects {
		observed = append(observed, o.Live)
	}
	for _, id := range p.SameNameIDs(objects) {
		saysUnfinished := func(live api.Observation) bool {
			return live.Exists() && marks.SaysUnfinished(live.Meta, id)
		}
		if !slices.ContainsFunc(observed, saysUnfinished) {
			found, err := dependents.FindLabelled(ctx, e.Cluster, marks.UnfinishedPrefix+id, p.Config.Namespace)
			if err != nil {
				return p, fmt.Errorf("finding out whether the create with the id %s has finished: %w", id, err)
			}
			observed = append(observed, found...)
		}
		if slices.ContainsFunc(observed, saysUnfinished) {
			p.Unfinished = append(p.Unfinished, id)
		}
	}
	return p, nil
}

// compareForSuccession is the dry run of an object that the bundle may only succeed to.
func (e *Engine) compareForSuccession(ctx context.Context, policy change.Policy, c change.Change) change.WriteResult {
	if c.Desired.Withheld() {
		return change.WriteResult{}
	}
	switch comparison, err := e.ssaObject(policy, c, c.Live.Ref).Compare(ctx); {
	case err != nil, comparison.Live == nil: // if it has gone, labelling it will find that out
		return change.WriteResult{Rejected: err}
	case comparison.Refusal != nil:
		return change.WriteResult{Differs: apierrors.IsInvalid(comparison.Refusal), Rejected: comparison.Refusal}
	default:
		return change.WriteResult{Differs: differs(c.Desired, comparison)}
	}
}

// succeed labels another bundle's object with this one's id as its successor.
func (e *Engine) succeed(ctx context.Context, policy change.Policy, c change.Change) change.Outcome {
	return e.setLabels(ctx, policy, c, change.Succeeded, map[string]any{marks.SuccessorLabel: policy.Prior.ID})
}

// announceSuccessor labels one of the objects that a create is about to take from a bundle of its name. If the create
// then fails under create_before_destroy, that tells a later destroy of the old instance to delete nothing.
func (e *Engine) announceSuccessor(ctx context.Context, set change.Set) error {
	i := slices.IndexFunc(set.Declared, set.Policy.AdoptsFromSameName)
	if i < 0 {
		return nil
	}
	outcome := e.execute(ctx, set, set.Declared[i], change.ApplyFailed, func(c change.Change) change.Outcome {
		if !set.Policy.AdoptsFromSameName(c) {
			return c.Outcome(change.Unfinished, nil)
		}
		return e.succeed(ctx, set.Policy, c)
	})
	return outcome.Err
}

// labelUnfinished starts a create by writing one object with the labels of an unfinished create, so that whatever else
// it writes is known as such. If that object is refused, the next is tried. It returns the outcomes by position.
func (e *Engine) labelUnfinished(
	ctx context.Context, set change.Set, wave []change.Change,
) (outcomes map[int]change.Outcome, labelled bool) {
	outcomes = map[int]change.Outcome{}
	for _, i := range change.LabelCandidates(wave) {
		outcomes[i] = e.write(ctx, set, wave[i], writeOptions{unfinished: set.UnfinishedIDs()})
		if outcomes[i].Err == nil {
			return outcomes, true
		}
	}
	return outcomes, false
}

// removeTemporaryLabels ends an apply. A refusal does not fail one that is otherwise done, as a webhook that the
// bundle has just installed might make it: the next refresh sees the labels, and has an apply take them off.
func (e *Engine) removeTemporaryLabels(ctx context.Context, set change.Set, journal *journal) {
	ctx, cancel := context.WithTimeout(kube.Briefly(ctx), time.Minute)
	defer cancel()
	for i, o := range set.After(journal.outcomes)[:len(set.Declared)] {
		if !set.Policy.HasTemporaryLabels(o) {
			continue
		}
		c := set.Declared[i]
		c.Live, c.Recorded = o.Live, o.Recorded
		outcome := e.retryOnConflict(ctx, set, c, func(c change.Change) change.Outcome {
			return e.removeLabelsOf(ctx, set.Policy, c, o.Recorded.Stamp)
		})
		if journal.note(outcome); outcome.Err != nil {
			journal.warn(labelsRemain.Errorf("%s: %s", c.Name(), c.Explain(outcome.Err)))
		}
	}
}

// removeLabelsOf keeps the object's stamp valid, unless someone else has changed the object since.
func (e *Engine) removeLabelsOf(ctx context.Context, p change.Policy, c change.Change, stamp string) change.Outcome {
	if !p.HasTemporaryLabels(c.Object) {
		return c.Outcome(change.Unfinished, nil)
	}
	labels, result := map[string]any{}, change.Unfinished
	for _, name := range marks.Temporary(c.Live.Meta) {
		labels[name] = nil
	}
	if inventory.Stamp(c.Live.Meta, p.Config.FieldManager) == stamp {
		result = change.Unlabelled
	}
	return e.setLabels(ctx, p, c, result, labels)
}
