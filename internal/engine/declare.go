package engine

import (
	"errors"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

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
		r.redeclareWriteOnly()
	}
	if config.Body == nil && config.WriteOnlyBody == nil && len(r.declared) == 0 {
		return nil, nil, noBody.Errorf("yaml_body and yaml_body_wo are both null.")
	}
	return r, b, nil
}

// redeclareWriteOnly keeps the recorded write-only objects in the bundle, where they are.
func (r *run) redeclareWriteOnly() {
	for _, it := range r.leftovers {
		if entry := it.entry; entry.WriteOnly && r.find(entry.Key) == nil {
			it.object = &bundle.Object{Key: entry.Key, Version: entry.Version, WriteOnly: true, DependsOn: entry.DependsOn}
			r.declared = append(r.declared, it)
		}
	}
	_ = r.pair() // none of these is declared twice
}

// withheld reports whether the item is from a write-only body that Terraform has not handed over.
func (it *item) withheld() bool { return it.object != nil && it.object.Content == nil }

// checkArguments needs no cluster.
func (r *run) checkArguments(b *bundle.Bundle) error {
	r.warnings.Add(b.Warnings...)
	var declared, leaving []ident.Key
	var errs []error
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
		if len(it.entry.Masked) > 0 && !it.is(kinds.Secret) && !it.object.WriteOnly && len(r.config.Sensitive.Of(r.patternKey(it))) == 0 {
			errs = append(errs, wouldShow.Errorf("%s: the resource that it was moved from masked %s", it, strings.Join(it.entry.Masked, ", ")))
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
	return errors.Join(append(errs, err, cycle)...)
}
