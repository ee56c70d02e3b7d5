package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/checked"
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
	// Fresh is set for a create that may turn out to be the retry of a failed one.
	Fresh *inventory.Fresh
}

// Plan computes the objects attribute from the configuration and the prior
// state alone. The cluster adds only errors and warnings.
func (e *Engine) Plan(ctx context.Context, p Proposal, warnings *report.Warnings) (Plan, error) {
	prior := State{ID: plannedID}
	var plan Plan
	if p.Prior != nil {
		prior = *p.Prior
	} else if !p.Replacing {
		plan.Fresh = &inventory.Fresh{Name: p.Config.Name}
	}
	settled := p.Unchanged && prior.Complete
	if settled && p.Config.WriteOnlyBody == nil && prior.Inventory.Shown == inventory.Digest(prior.Objects) {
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
	r.planned = b.Show(prior.Config.Source, prior.Objects)
	for _, it := range filter(r.declared, (*item).withheld) {
		r.planned[it.object.Key.String()] = prior.Objects[it.object.Key.String()]
	}
	plan.Objects = r.planned
	if plan.Fresh != nil {
		plan.Fresh.KeysKnown = true
		for _, it := range r.declared {
			plan.Fresh.Keys = append(plan.Fresh.Keys, it.id)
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

// declare starts a run on the objects that a configuration declares.
func (e *Engine) declare(config bundle.Config, prior State, warnings *report.Warnings) (*run, *bundle.Bundle, error) {
	b, err := bundle.Build(config.Source)
	if err != nil {
		return nil, nil, err
	}
	r := e.newRun(config, prior, b.Objects, warnings)

	// Under ignore_changes a write-only body arrives as null. Only dropping the version with it shows that it was removed.
	removed := prior.Config.WriteOnlyVersion != nil && config.WriteOnlyVersion == nil
	if config.WriteOnlyBody == nil && !removed {
		objects := slices.Clone(b.Objects)
		for _, it := range r.leftovers {
			if entry := it.entry; entry.WriteOnly && prior.Objects[entry.Key.String()] != "" && entry.Key.In(config.Namespace).Namespace == cmp.Or(entry.Namespace, config.Namespace) {
				objects = append(objects, &bundle.Object{Key: entry.Key, Version: entry.Version, WriteOnly: true, DependsOn: entry.DependsOn})
			}
		}
		r = e.newRun(config, prior, objects, warnings)
	}
	if config.Body == nil && config.WriteOnlyBody == nil && len(r.declared) == 0 {
		return nil, nil, noBody.Errorf("yaml_body and yaml_body_wo are both null.")
	}
	return r, b, nil
}

// withheld reports whether the item is from a write-only body that Terraform has not handed over.
func (it *item) withheld() bool { return it.object != nil && it.object.Content == nil }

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
	if _, failed := e.memory.failedCreate(func(s State) bool { return s.Config.Name == p.Config.Name }); failed && p.Prior == nil {
		warnings.Addf(willResume, lastCreateFailed)
	}
}

// checkArguments needs no cluster.
func (r *run) checkArguments(b *bundle.Bundle) error {
	r.warnings.Add(b.Warnings...)
	var declared, leaving []ident.Key
	for _, it := range r.leftovers {
		leaving = append(leaving, r.patternKey(it))
	}
	for _, it := range r.declared {
		declared = append(declared, r.patternKey(it))
		if it.withheld() {
			r.warnings.Addf(withheld, "%s", it)
		}
		if it.entry.ApplyOnly && !r.config.Keep.Matches(r.patternKey(it)) {
			r.warnings.Addf(wouldDelete, "%s", it)
		}
		for _, key := range it.object.DependsOn {
			if r.find(key) == nil {
				r.warnings.Addf(externalDependency, "%s depends on %s", it, key)
			}
		}
	}
	unmatched, err := b.CheckPatterns(r.config, declared, leaving)
	r.warnings.Add(unmatched...)
	_, cycle := r.applyOrder()
	return errors.Join(err, cycle)
}
