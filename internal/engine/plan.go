package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/checked"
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
	prior := State{ID: plannedID}
	var plan Plan
	var fresh *inventory.Fresh
	if p.Prior != nil {
		prior = *p.Prior
		plan.Inventory = new(prior.Inventory)
		plan.Inventory.Entries, plan.Inventory.Withheld = prior.entries(), p.Config.WriteOnlyBody == nil
	} else if !p.Replacing { // it may turn out to be the retry of a failed create
		fresh = &inventory.Fresh{Name: p.Config.Name}
		plan.Inventory = &inventory.Inventory{Fresh: fresh}
	}
	settled := p.Unchanged && prior.Complete
	hasWriteOnly := p.Config.WriteOnlyBody != nil || slices.ContainsFunc(prior.Inventory.Entries, func(e inventory.Entry) bool { return e.WriteOnly })
	if settled && !hasWriteOnly && prior.Inventory.Shown == inventory.Digest(prior.Objects) {
		return Plan{Objects: prior.Objects}, nil
	}
	if !p.SourceKnown {
		e.warnOfUnknownBody(p, warnings)
		return plan, p.Config.CheckSyntax()
	}

	var found report.Warnings
	r, b, err := e.declare(p.Config, prior, &found)
	if err != nil {
		return Plan{}, err
	}
	r.planned = b.Show(r.earlier, prior.Objects)
	for _, it := range filter(r.declared, (*item).withheld) {
		if shown := prior.Objects[it.object.Key.String()]; shown != "" {
			r.planned[it.object.Key.String()] = shown
		} else {
			warnings.Addf(withheldAndMissing, "%s", it)
		}
	}
	plan.Objects = r.planned
	if fresh != nil {
		fresh.KeysKnown = true
		for _, it := range r.declared {
			fresh.Keys = append(fresh.Keys, it.id)
		}
	}
	switch {
	case settled && maps.Equal(r.planned, prior.Objects):
		return plan, nil
	case p.Replacing: // Terraform has just had the same configuration checked as an update
		return plan, nil
	case p.Prior == nil && e.memory.hasHandover(p.Config.Name):
		// The failed create has just left Terraform's state. An error now would leave its objects in none.
		return plan, nil
	}

	change := r.fingerprint()
	if shown, done := checked.Take(change); done && p.Known {
		e.memory.noteShown(shown)
		return plan, nil
	}
	err = r.checkArguments(b)
	if err == nil {
		err = r.check(ctx, p)
	}
	var shown []string
	for _, warning := range found.All() {
		shown = append(shown, digestOf(p.Config.Name, warning))
	}
	e.memory.noteShown(shown)
	warnings.Add(found.All()...)
	if err == nil && p.Known && e.Cluster != nil {
		checked.Record(change, shown)
	}
	return plan, err
}

// fingerprint identifies a change by all that its checks depend on, short of secrets.
func (r *run) fingerprint() string {
	config, host := r.config, ""
	if r.Cluster != nil {
		host = r.Cluster.Host()
	}
	return fmt.Sprintln(host, r.owner, inventory.Digest(r.planned), inventory.Digest(r.prior.Objects), r.prior.Complete,
		config.Namespace, config.FieldManager, config.ForceConflicts, config.Adopt, config.Validate, config.ForceDestroy,
		config.Keep, config.Recreate, config.Exclude, config.SkipWait, config.Ignored, config.Sensitive, len(config.Patches), len(config.WaitFor))
}

func (e *Engine) warnOfUnknownBody(p Proposal, warnings *report.Warnings) {
	if p.Prior != nil && len(p.Prior.Objects) > 0 {
		warnings.Addf(mayDelete, "The bundle's content is not known until apply, so this plan cannot list what changes. It has %d objects now.", len(p.Prior.Objects))
	}
	if p.Config.Adopt == bundle.AdoptUnowned || p.Config.Adopt == bundle.AdoptAlways {
		warnings.Addf(mayTakeOver, "The bundle's content is not known until apply, so this plan cannot list what adopt = %q takes.", p.Config.Adopt)
	}
	if _, failed := e.memory.failedCreate(func(s State) bool { return s.Config.Name == p.Config.Name }); failed && p.Prior == nil {
		warnings.Addf(willResume, lastCreateFailed)
	}
}
