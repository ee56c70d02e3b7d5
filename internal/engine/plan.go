package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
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

// Plan is the result of planning.
type Plan struct {
	// Objects is the planned objects attribute, or nil if it is unknown.
	Objects map[string]string
	// Unknown holds the keys in Objects whose values are not known until apply.
	Unknown []string
	// Inventory is what to hand to the apply, or nil for the prior one.
	Inventory *inventory.Inventory
}

// Plan computes the objects attribute from the configuration and the prior
// state alone. The cluster adds only errors and warnings.
func (e *Engine) Plan(ctx context.Context, p Proposal, warnings *report.Warnings) (Plan, error) {
	var found report.Warnings
	plan, footprint, err := e.plan(ctx, p, &found)
	for _, warning := range found.All() {
		e.shown.Store(shownWarning{p.Config.Name, warning.Error()}, true)
		warnings.Add(warning)
	}
	if p.Replacing || e.isRetrying(p) { // Terraform has just had a replaced resource planned as an update
		return plan, err
	}
	return plan, errors.Join(e.footprints.add(footprint), err)
}

func (e *Engine) plan(ctx context.Context, p Proposal, warnings *report.Warnings) (Plan, change.Footprint, error) {
	prior, plan := p.start()
	failed, hasFailed := e.resumes.failedCreate(p.Config.Name)
	isRetry := hasFailed && p.Prior == nil && !p.Replacing
	if isRetry {
		plan.Inventory.Fresh.Restarts = failed.OwedRestarts()
	}
	policy := change.Policy{Config: p.Config, Prior: prior, RestartID: plannedID}
	footprint := change.Footprint{Bundle: policy.Owner(), BodyUnknown: !p.SourceKnown}
	isSettled := p.Unchanged && prior.Complete
	if isSettled && !p.needsBody() && prior.Inventory.Shown == inventory.Digest(prior.Objects) {
		for _, entry := range prior.Inventory.Entries {
			footprint.Declared = append(footprint.Declared, entry.Identity())
		}
		return Plan{Objects: prior.Objects}, footprint, nil
	}
	if !p.SourceKnown {
		e.warnOfUnknownBody(p, warnings)
		return plan, footprint, p.Config.CheckSyntax()
	}

	stored := sync.OnceValue(prior.Config.Stored)
	previous := sync.OnceValue(func() map[ident.Key]*input.Object { return stored().ByKey() })
	b, objects, err := declare(p.Config, prior, previous)
	if err != nil {
		return Plan{}, footprint, err
	}
	plan.Objects = b.Show(previous, prior.Objects)
	for _, o := range objects {
		if isDeclared(o) {
			footprint.Declared = append(footprint.Declared, o.ID)
			showIfWithheld(o, prior, plan.Objects, warnings)
		}
	}
	plan.Unknown = reportUnknownValues(b, warnings)
	if isSettled {
		plan.Objects = unlessOnlyLeftOut(b, plan.Objects, prior.Objects)
	}
	if plan.Inventory != nil && plan.Inventory.Fresh != nil { // for the delete that precedes the retry of a create
		plan.Inventory.Fresh.Keys, plan.Inventory.Fresh.KeysKnown = footprint.Declared, true
	}
	if p.Replacing { // the apply plans its create like a first one, and a refusal then would follow the destroy
		return plan, footprint, e.checkMasking(p, b, stored(), warnings)
	}
	if e.isRetrying(p) {
		return plan, footprint, nil
	} else if isSettled && maps.Equal(plan.Objects, prior.Objects) {
		reportManualChanges(change.Decide(policy, objects), warnings)
		return plan, footprint, nil
	}

	if err := e.checkMasking(p, b, stored(), warnings); err != nil {
		return Plan{}, footprint, err
	}
	if policy.Previous = previous(); p.Prior == nil {
		policy.Verb, policy.FailedCreates = change.Creating, e.resumes.failedIDs()
	}
	if isRetry {
		policy = policy.AsRetryOf(failed, b.Objects)
	}
	set, err := e.check(ctx, p, preview{b, policy, objects, plan.Objects}, warnings)
	plan.Inventory.Recreate, footprint.Deleted = set.Recreates(), set.Deleted()
	return plan, footprint, err
}

// checkMasking refuses only what an edit has brought, since an error here would also stop a destroy.
func (e *Engine) checkMasking(p Proposal, b, stored *input.Bundle, warnings *report.Warnings) error {
	isEdited := !p.Unchanged
	if failed, isTainted := e.resumes.failedCreate(p.Config.Name); isTainted && p.Prior == nil {
		stored, isEdited = failed.Config.Stored(), !failed.Config.Declares(p.Config.Source)
	}
	known, fresh := b.CheckMasking(stored)
	if warnings.Add(known...); !isEdited { // state cannot tell whether a mistake in yaml_body_wo is new
		warnings.Add(fresh...)
		return nil
	}
	return report.Join(fresh)
}

// start returns the state to plan from, and the plan as far as it needs no body.
func (p Proposal) start() (State, Plan) {
	switch {
	case p.Prior != nil:
		prior := p.Prior.WithEntries()
		handed := prior.Inventory
		handed.Withheld = p.Config.WriteOnlyBody == nil
		return prior, Plan{Inventory: &handed}
	case p.Replacing:
		return State{ID: plannedID}, Plan{}
	default: // it may turn out to be the retry of a failed create
		return State{ID: plannedID}, Plan{Inventory: &inventory.Inventory{Fresh: &inventory.Fresh{Name: p.Config.Name}}}
	}
}

// needsBody reports whether a plan must parse the body even if no argument and no object has changed.
func (p Proposal) needsBody() bool {
	needsDocument := func(e inventory.Entry) bool {
		return e.WriteOnly || (len(e.Manual) > 0 && p.Config.ManualChanges != input.IgnoreManualChanges)
	}
	return p.Config.WriteOnlyBody != nil || slices.ContainsFunc(p.Prior.Inventory.Entries, needsDocument)
}

// isRetrying reports whether a failed create has just left Terraform's state, for this plan's create to resume it.
// An error or an interruption now would leave its objects in no state, so such a plan sends no request.
func (e *Engine) isRetrying(p Proposal) bool {
	return p.Prior == nil && e.resumes.hasHandover(p.Config.Name)
}

// showIfWithheld shows a write-only object whose body was not handed over as it was.
func showIfWithheld(o change.Object, prior State, planned map[string]string, warnings *report.Warnings) {
	if !o.Desired.Withheld() {
		return
	}
	if key := o.Desired.Key.String(); prior.Objects[key] != "" {
		planned[key] = prior.Objects[key]
	} else {
		warnings.Addf(withheldAndMissing, "%s", o)
	}
}
