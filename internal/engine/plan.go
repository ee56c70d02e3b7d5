package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// plannedID stands in dry runs for the id that a create has yet to draw.
const plannedID = "planned"

// Proposal is a configuration to be planned.
type Proposal struct {
	// Config has zero values for what is unknown.
	Config bundle.Config
	// Prior is nil for a create.
	Prior *State
	// Replacing is true for the create that follows the destroy of a healthy bundle.
	Replacing bool
	// Unchanged is true if every argument equals the prior one.
	Unchanged bool
	// SourceKnown is true if Config.Source is known, and Known if all of Config is.
	SourceKnown, Known bool
}

// Plan is the result of planning.
type Plan struct {
	// Objects is the planned objects attribute, or nil if it is unknown.
	Objects map[string]string
	// Inventory is what to hand to the apply, or nil for the prior one.
	Inventory *inventory.Inventory
}

// Plan computes the objects attribute from the configuration and the prior
// state alone. The cluster adds only errors and warnings.
func (e *Engine) Plan(ctx context.Context, p Proposal, warnings *report.Warnings) (Plan, error) {
	prior, plan := p.start()
	isSettled := p.Unchanged && prior.Complete
	if isSettled && !p.hasWriteOnly() && prior.Inventory.Shown == inventory.Digest(prior.Objects) {
		return Plan{Objects: prior.Objects}, nil
	}
	if !p.SourceKnown {
		e.warnOfUnknownBody(p, warnings)
		return plan, p.Config.CheckSyntax()
	}

	b, objects, err := declare(p.Config, prior)
	if err != nil {
		return Plan{}, err
	}
	previous := sync.OnceValue(prior.Config.Objects)
	plan.Objects = b.Show(previous, prior.Objects)
	plan.addDeclared(objects, prior, warnings)
	// For a replacement, Terraform has just had the same configuration checked as an update.
	if p.Replacing || (isSettled && maps.Equal(plan.Objects, prior.Objects)) {
		return plan, nil
	}

	policy := change.Policy{Config: p.Config, Prior: prior, Previous: previous(), Phase: change.Planning}
	if p.Prior == nil {
		policy.FailedCreates = e.resumes.failedIDs()
	}
	var found report.Warnings
	plan.Inventory.Recreate, err = e.check(ctx, p, preview{b, policy, objects, plan.Objects}, &found)
	if p.Prior == nil && e.resumes.hasHandover(p.Config.Name) {
		// The failed create has just left Terraform's state. An error now would leave its objects in none.
		return plan, nil
	}
	for _, warning := range found.All() {
		e.shown.Store(shownWarning{p.Config.Name, warning.Error()}, true)
		warnings.Add(warning)
	}
	return plan, err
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

func (p Proposal) hasWriteOnly() bool {
	isWriteOnly := func(entry inventory.Entry) bool { return entry.WriteOnly }
	return p.Config.WriteOnlyBody != nil || slices.ContainsFunc(p.Prior.Inventory.Entries, isWriteOnly)
}

// addDeclared shows the write-only objects whose body was withheld as they were, and tells the delete
// that may precede a create which objects stay.
func (plan Plan) addDeclared(objects []change.Object, prior State, warnings *report.Warnings) {
	var keys []ident.Key
	for _, o := range objects {
		if !isDeclared(o) {
			continue
		}
		keys = append(keys, o.ID)
		switch key := o.Desired.Key.String(); {
		case !o.Desired.Withheld():
		case prior.Objects[key] == "":
			warnings.Addf(withheldAndMissing, "%s", o)
		default:
			plan.Objects[key] = prior.Objects[key]
		}
	}
	if plan.Inventory != nil && plan.Inventory.Fresh != nil {
		plan.Inventory.Fresh.Keys, plan.Inventory.Fresh.KeysKnown = keys, true
	}
}

func (e *Engine) warnOfUnknownBody(p Proposal, warnings *report.Warnings) {
	const cannotList = "The bundle's content is not known until apply, so this plan cannot list what "
	if p.Prior != nil && len(p.Prior.Objects) > 0 {
		warnings.Addf(mayDelete, cannotList+"changes. It has %d objects now.", len(p.Prior.Objects))
	}
	if p.Config.Adopt == bundle.AdoptUnowned || p.Config.Adopt == bundle.AdoptAlways {
		warnings.Addf(mayTakeOver, cannotList+"adopt = %q takes.", p.Config.Adopt)
	}
	_, isRetry := e.resumes.failedCreate(p.Config.Name)
	if isRetry && p.Prior == nil {
		warnings.Addf(willResume, lastCreateFailed)
	}
	if len(p.Config.Recreate) > 0 && (isRetry || p.Prior != nil) {
		warnings.Addf(mayRecreate, cannotList+"recreate deletes.")
	}
}
