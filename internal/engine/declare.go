package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// storedObjects returns what the prior state's body declares. Building that is costly, so it is done at most once.
type storedObjects func() map[ident.Key]*input.Object

// declare pairs what a configuration declares with what its prior state recorded.
func declare(config input.Config, prior State, stored storedObjects) (*input.Bundle, []change.Object, error) {
	b, err := input.Build(config.Source)
	if err != nil {
		return nil, nil, err
	}
	objects := change.Pair(config.Namespace, b.Objects, prior.Inventory.Entries)
	change.MarkLeftOut(config.Namespace, objects, b.LeftOut)

	// Under ignore_changes a write-only body arrives as null. Only dropping the version too shows that it was removed.
	wasRemoved := prior.Config.WriteOnlyVersion != nil && config.WriteOnlyVersion == nil
	if config.WriteOnlyBody == nil && !wasRemoved {
		objects = change.KeepWriteOnly(config.Namespace, objects)
	}
	if !config.HasInput() && !slices.ContainsFunc(objects, isDeclared) {
		return nil, nil, noBody.Errorf("yaml_body and yaml_body_wo are both null, and there is no source block.")
	}
	return b, withStored(objects, stored), nil
}

// withStored lets the objects take the secrets of their stored documents out of messages.
func withStored(objects []change.Object, stored storedObjects) []change.Object {
	for i := range objects {
		objects[i].Stored = stored
	}
	return objects
}

func isDeclared(o change.Object) bool { return o.Desired != nil }

func isRemoved(o change.Object) bool { return o.Desired == nil }

// checkArguments needs no cluster.
func checkArguments(b *input.Bundle, set change.Set, warnings *report.Warnings) error {
	config := set.Policy.Config
	warnings.Add(b.Warnings...)
	var declared, leaving []ident.Key
	var errs []error
	for _, c := range set.Removed {
		leaving = append(leaving, c.PatternKey)
	}
	_, external := set.Dependencies()
	for _, c := range set.Declared {
		declared = append(declared, c.PatternKey)
		if c.Desired.Withheld() {
			warnings.Addf(withheld, "%s", c)
		}
		for _, key := range external[c.ID] {
			if c.Desired.HidesDependencies() {
				warnings.Addf(externalDependency, "%s depends on an object whose name is not shown", c)
			} else {
				warnings.Addf(externalDependency, "%s depends on %s", c, key)
			}
		}
		if c.Recorded != nil {
			errs = append(errs, checkMoved(config, c.Object, warnings))
		}
	}
	for _, hook := range b.LeftOut { // a pattern that names one is no mistake
		declared = append(declared, hook.Key.In(config.Namespace))
	}
	unmatched, err := b.CheckPatterns(withoutPodTriggers(set), declared, leaving)
	warnings.Add(unmatched...)
	_, cycle := set.ApplyOrder()
	return errors.Join(append(errs, err, cycle, checkFit(b, set, warnings))...)
}

// checkMoved compares the arguments with those of another provider's resource that the object was moved from.
func checkMoved(config input.Config, o change.Object, warnings *report.Warnings) error {
	if o.Recorded.ApplyOnly && !config.Keep.Matches(o.PatternKey) {
		warnings.Addf(wouldDelete, "%s", o)
	}
	isMasked := o.Kind() == kinds.Secret || o.Desired.WriteOnly || o.Desired.Masked
	if len(o.Recorded.Masked) > 0 && !isMasked {
		fields := strings.Join(o.Recorded.Masked, ", ")
		return wouldShow.Errorf("%s: the resource that it was moved from masked %s", o, fields)
	}
	return nil
}
