package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/await"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// refreshed is one object after a refresh.
type refreshed struct {
	entry    inventory.Entry
	shown    string // its value in the objects attribute, or "" for none
	warnings []*report.Problem
}

// Read records drift in the inventory, and shows it in the objects attribute: the live value of a field that an apply
// would change, and no key for an object that is missing. It never drops an entry, since it may be looking at the
// wrong cluster.
func (e *Engine) Read(ctx context.Context, prior State, warnings *report.Warnings) (State, error) {
	if prior.Inventory.CreateFailed {
		e.resumes.noteFailedCreate(prior)
	}
	state := prior.WithEntries()
	if e.Cluster == nil {
		state.Complete = false // the cluster may be about to be replaced; an update in this run refills it
		return state, nil
	}
	shared, leave := e.joinRefreshes(ctx, state)
	defer leave()
	objects, err := e.observe(shared, inventoryOf(state))
	// A conversion webhook that is down must not stop the plan that repairs it.
	others := slices.DeleteFunc(slices.Clone(objects), func(o change.Object) bool { return whyUnconverted(o) != nil })
	if err = cmp.Or(err, change.UnreadableAmong(others)); err != nil {
		return prior, err
	}
	policy := change.Policy{Config: state.Config, Prior: state}
	e.warnIfWrongCluster(policy, objects, warnings)

	emptied := policy.Emptied(objects)
	// The body is parsed only if something must be compared.
	documents := sync.OnceValues(func() (map[ident.Key]change.Object, error) { return storedDocuments(policy.Prior) })
	results, err := parallel.Collect(e.Cluster.Parallelism(), objects, func(o change.Object) (refreshed, error) {
		return e.refreshObject(ctx, policy, o, policy.QuickDriftCheck(o, emptied), documents)
	})
	if err != nil {
		return prior, err
	}

	state.Objects, state.Inventory.Entries = maps.Clone(prior.Objects), nil
	state.Inventory.Format = inventory.Format
	for i, r := range results { // of two entries with one key, the later is the declared one
		warnings.Add(r.warnings...)
		state.Inventory.Entries = append(state.Inventory.Entries, r.entry)
		if state.Objects[r.entry.Key.String()] = r.shown; r.shown == "" {
			delete(state.Objects, r.entry.Key.String())
		}
		if len(policy.WrongMarks(objects[i])) > 0 {
			state.Complete = false // an apply corrects them
		}
	}
	return state, nil
}

// refreshObject asks the cluster for more than an object's metadata only if that shows an edit.
func (e *Engine) refreshObject(
	ctx context.Context, policy change.Policy, o change.Object, finding change.Finding,
	documents func() (map[ident.Key]change.Object, error),
) (refreshed, error) {
	if err := whyUnconverted(o); err != nil {
		r := refreshed{entry: *o.Recorded, shown: policy.Prior.Objects[o.Recorded.Key.String()]}
		if o.Live.Presence != api.Unknown {
			r = refresh(policy.Prior, o, finding)
		}
		r.warnings = append(r.warnings, unconverted.Errorf("%s: %s", o.Name(), o.Explain(err)))
		return r, nil
	}
	r, manualStamp := refresh(policy.Prior, o, finding), policy.ManualStamp(o)
	if manualStamp == "" {
		r.entry.Manual, r.entry.ManualStamp = nil, ""
	}
	wasEditedByHand := manualStamp != r.entry.ManualStamp
	mayRevert := policy.Config.ManualChanges == input.RevertManualChanges && manualStamp != ""
	if finding != change.MayDiffer && !wasEditedByHand && !mayRevert {
		return r, nil
	}

	stored, err := documents()
	if err != nil {
		r.warnings = append(r.warnings,
			unchecked.Errorf("The stored body cannot be read, so drift was not looked for: %v", err))
	}
	// Without a document it is waiting to be pruned. In another version it cannot be compared.
	document := stored[o.Recorded.Identity()]
	if document.Desired == nil || document.Desired.Version != o.Live.Ref.Version {
		return r, nil
	}
	o.Desired, o.DefinedBy = document.Desired, document.DefinedBy
	if wasEditedByHand {
		r.entry.ManualStamp = manualStamp
		if r.entry.Manual, err = e.findManualChanges(ctx, policy, o); err != nil {
			return r, err
		}
	}
	if o.Recorded = new(r.entry); finding != change.MayDiffer && len(policy.Reverted(o)) == 0 {
		return r, nil
	}
	return e.compare(ctx, policy, o, r)
}

// whyUnconverted returns nil unless the object's conversion webhook is down.
func whyUnconverted(o change.Object) error {
	if api.IsConversionDown(o.Live.Err) {
		return o.Live.Err
	}
	return o.Live.Unconverted
}

// refresh records what an object's metadata has shown.
func refresh(prior State, o change.Object, finding change.Finding) refreshed {
	r := refreshed{entry: *o.Recorded, shown: prior.Objects[o.Recorded.Key.String()]}
	switch finding {
	case change.JobCompleted:
		return r
	case change.Deleted:
		return r.missing()
	case change.TakenByOther:
		return r.missing(takenByOther.Errorf("%s: %s", o.Name(), change.DescribeOwner(o.Live.Meta)))
	case change.BeingDeleted:
		return r.missing(beingDeleted.Errorf("%s: %s", o.Name(), await.DescribeFinalizers(o.Live.Meta)))
	}

	r.entry.UID, r.entry.Namespace = o.Live.UID(), o.ID.Namespace
	if marks.Of(o.Live.Meta).ID == prior.ID {
		r.entry.Predecessor, r.entry.TakenFrom = "", ""
	}
	if r.entry.WriteOnly && !r.entry.Pending {
		r.entry.Drift = inventory.NoDrift
		r.shown = cmp.Or(r.shown, input.WriteOnlyStub(r.entry.Key, r.entry.Version, r.entry.BodyVersion))
	} else if r.shown == "" { // it is back, and counts as changed until it has been compared
		r.entry.Drift, r.shown = inventory.Changed, input.Stub(r.entry.Key, r.entry.Version)
	}
	return r
}

func (r refreshed) missing(warnings ...*report.Problem) refreshed {
	r.entry.Drift, r.entry.Stamp, r.shown, r.warnings = inventory.Missing, "", "", warnings
	return r
}

// storedDocuments returns the declared objects of a state, by the identity of their entries.
func storedDocuments(state State) (map[ident.Key]change.Object, error) {
	b, err := input.Build(state.Config.Source)
	if err != nil {
		return nil, err
	}
	documents := map[ident.Key]change.Object{}
	for _, o := range change.Pair(state.Config.Namespace, b.Objects, state.Inventory.Entries) {
		if o.Recorded != nil {
			documents[o.Recorded.Identity()] = o
		}
	}
	return documents, nil
}

// compare completes the refresh of an object whose fields may differ from its document's.
func (e *Engine) compare(ctx context.Context, policy change.Policy, o change.Object, r refreshed) (refreshed, error) {
	c := change.Change{Object: o, Ownership: policy.Ownership(o)}
	comparison, err := e.ssaObject(policy, c, o.Live.Ref).Compare(ctx)
	if err != nil {
		return r, o.Failure(change.Unreadable, err)
	} else if comparison.Live == nil {
		return r.missing(), nil
	}

	isExact := comparison.Refusal == nil
	r.entry.Stamp, r.warnings = "", warnIfEstimated(c, comparison)
	if r.entry.Pending && !isExact { // an estimate takes what we own for what we declare, which is not so here
		return r, nil
	}
	reverted := policy.Reverted(o)
	r.entry.Drift = inventory.Changed
	if !differs(o.Desired, comparison) {
		r.entry.Drift = inventory.NoDrift
		if isExact && !r.entry.Pending && len(reverted) == 0 {
			r.entry.Stamp = inventory.Stamp(o.Live.Meta, policy.Config.FieldManager)
		}
	}
	for _, field := range reverted { // so that the plan shows them going
		comparison.Projected = field.Place.Copy(comparison.Live, comparison.Projected)
	}
	r.shown = showLive(c, comparison, policy.Prior.Objects[r.entry.Key.String()])
	return r, nil
}
