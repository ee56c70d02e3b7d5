package bundle

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// plannedID stands in dry runs for an id that the apply has yet to draw.
const plannedID = "planned"

// Proposal is a configuration to be planned.
type Proposal struct {
	// Config has zero values for what is unknown.
	Config input.Config
	// Prior is nil for a create.
	Prior *State
	// Replacing is true for the create that follows the destroy of a healthy bundle.
	Replacing bool
	// Unchanged is true if every argument equals the prior one.
	Unchanged bool
	// SourceKnown is true if Config.Source is known, and Known if all of Config is, but for the values of its Sets.
	SourceKnown, Known bool
}

// Planned is the result of planning.
type Planned struct {
	// Objects is the planned objects attribute, or nil if it is unknown.
	Objects map[string]string
	// Unknown holds the keys in Objects whose values are not known until apply.
	Unknown []string
	// Inventory is what to hand to the apply, or nil for the prior one.
	Inventory *inventory.Inventory
}

// Plan computes the objects attribute from the configuration and the prior
// state alone. The cluster adds only errors and warnings.
func (res *Resources) Plan(ctx context.Context, proposal Proposal, w *report.Warnings) (Planned, error) {
	var found report.Warnings
	planned, footprint, err := res.plan(ctx, proposal, &found)
	for _, warning := range found.All() {
		res.shown.Store(shownWarning{proposal.Config.Name, warning.Error()}, true)
		w.Add(warning)
	}
	if proposal.Replacing || res.isRetrying(proposal) { // Terraform has just had a replaced resource planned as an update
		return planned, err
	}
	return planned, errors.Join(res.footprints.add(footprint), err)
}

func (res *Resources) plan(
	ctx context.Context, proposal Proposal, w *report.Warnings,
) (Planned, plan.Footprint, error) {
	prior, planned := proposal.start()
	failed, hasFailed := res.resumes.failedCreate(proposal.Config.Name)
	isRetry := hasFailed && proposal.Prior == nil && !proposal.Replacing
	r := &plan.Run{Config: proposal.Config, Prior: prior, RestartID: plannedID}
	footprint := plan.Footprint{Bundle: r.Owner(), BodyUnknown: !proposal.SourceKnown}
	if isRetry {
		planned.Inventory.Fresh.Restarts, footprint.Bundle.ID = failed.OwedRestarts(), failed.ID
	}
	isSettled := proposal.Unchanged && prior.Complete
	if isSettled && !proposal.needsBody() && prior.Inventory.Shown == inventory.Digest(prior.Objects) {
		for _, entry := range prior.Inventory.Entries {
			footprint.Declared = append(footprint.Declared, entry.Identity())
		}
		return Planned{Objects: prior.Objects}, footprint, nil
	}
	if !proposal.SourceKnown {
		res.warnOfUnknownBody(proposal, w)
		return planned, footprint, proposal.Config.CheckSyntax()
	}

	stored := sync.OnceValue(prior.Config.Stored)
	previous := sync.OnceValue(func() map[ident.Key]*input.Object { return stored().ByKey() })
	b, objects, err := declare(proposal.Config, prior, previous)
	if err != nil {
		return Planned{}, footprint, err
	}
	planned.Objects = b.Show(previous, prior.Objects)
	for _, o := range objects {
		if isDeclared(o) {
			footprint.Declared = append(footprint.Declared, o.ID)
			showIfWithheld(o, prior, planned.Objects, w)
		}
	}
	planned.Unknown = reportUnknownValues(b, w)
	if planned.Inventory != nil && planned.Inventory.Fresh != nil { // for the delete that precedes the retry of a create
		planned.Inventory.Fresh.Keys, planned.Inventory.Fresh.KeysKnown = footprint.Declared, true
	}
	if proposal.Replacing { // the apply plans its create like a first one, and a refusal then would follow the destroy
		return planned, footprint, res.checkMasking(proposal, b, stored(), w)
	}
	if res.isRetrying(proposal) {
		return planned, footprint, nil
	} else if isSettled && maps.Equal(planned.Objects, prior.Objects) {
		reportManualChanges(plan.Decide(r, objects), w)
		return planned, footprint, nil
	}

	if err := res.checkMasking(proposal, b, stored(), w); err != nil {
		return Planned{}, footprint, err
	}
	r.Body, r.Previous = b, previous()
	if isRetry {
		r.Purpose, r.FailedCreates = plan.Creating, []string{failed.ID}
		r.AsRetryOf(failed)
	} else if proposal.Prior == nil { // it may be the retry of a failed create under another name
		r.Purpose, r.FailedCreates = plan.Creating, res.resumes.failedIDs()
	}
	v := preview{ctx: ctx, cluster: res.Cluster, proposal: proposal, planned: planned.Objects, w: w}
	if hasFailed {
		v.failedCreate = &failed
	}
	p, err := v.check(r, objects)
	if p != nil {
		planned.Inventory.Recreate, footprint.Deleted, footprint.Resumed = p.Recreates(), p.Deleted(), p.ResumedByID()
	}
	return planned, footprint, err
}

// checkMasking refuses only what an edit has brought, since an error here would also stop a destroy.
func (res *Resources) checkMasking(proposal Proposal, b, stored *input.Bundle, w *report.Warnings) error {
	isEdited := !proposal.Unchanged
	if failed, isTainted := res.resumes.failedCreate(proposal.Config.Name); isTainted && proposal.Prior == nil {
		stored, isEdited = failed.Config.Stored(), !failed.Config.Declares(proposal.Config.Source)
	}
	known, fresh := b.CheckMasking(stored)
	w.Add(known...)
	if !isEdited { // state cannot tell whether a mistake in yaml_body_wo is new
		w.Add(fresh...)
		return nil
	}
	return report.Join(fresh)
}

// start returns the state to plan from, and the plan as far as it needs no body.
func (proposal Proposal) start() (State, Planned) {
	switch {
	case proposal.Prior != nil:
		prior := proposal.Prior.WithEntries()
		handed := prior.Inventory
		handed.Withheld = proposal.Config.WriteOnlyBody == nil
		return prior, Planned{Inventory: &handed}
	case proposal.Replacing:
		return State{ID: plannedID}, Planned{}
	default: // it may turn out to be the retry of a failed create
		return State{ID: plannedID}, Planned{Inventory: &inventory.Inventory{Fresh: &inventory.Fresh{Name: proposal.Config.Name}}}
	}
}

// needsBody reports whether a plan must parse the body even if no argument and no object has changed.
func (proposal Proposal) needsBody() bool {
	needsDocument := func(e inventory.Entry) bool {
		return e.WriteOnly || (len(e.Manual) > 0 && proposal.Config.ManualChanges != input.IgnoreManualChanges)
	}
	return proposal.Config.WriteOnlyBody != nil || slices.ContainsFunc(proposal.Prior.Inventory.Entries, needsDocument)
}

// isRetrying reports whether a failed create has just left Terraform's state, for this plan's create to resume it.
// An error or an interruption now would leave its objects in no state, so such a plan sends no request.
func (res *Resources) isRetrying(proposal Proposal) bool {
	return proposal.Prior == nil && res.resumes.hasHandover(proposal.Config.Name)
}

// showIfWithheld shows a write-only object whose body was not handed over as it was.
func showIfWithheld(o plan.Object, prior State, planned map[string]string, w *report.Warnings) {
	if !o.Desired.Withheld() {
		return
	}
	if key := o.Desired.Key.String(); prior.Objects[key] != "" {
		planned[key] = prior.Objects[key]
	} else {
		w.Addf(withheldAndMissing, "%s", o)
	}
}
