package bundle

import (
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var unmatched = report.Topic{
	Summary: "Pattern matches nothing",
	Advice:  "A pattern reads Kind[.group]/[namespace/]name, and any part may hold *. Compare it with the keys of the objects attribute.",
}

// CheckPatterns reports the patterns that pick none of the declared objects.
// keep may also pick those that are leaving the bundle.
func (b *Bundle) CheckPatterns(config Config, declared, leaving []ident.Key) (warnings []*report.Problem, err error) {
	check := func(argument report.Argument, keys []ident.Key, patterns ...ident.Pattern) (problems []*report.Problem) {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(keys, pattern.Matches) {
				problems = append(problems, unmatched.Errorf("%q in %s matches no object of this bundle", pattern, argument.Name).At(argument))
			}
		}
		return problems
	}

	warnings = slices.Concat(
		check(report.Argument{Name: "exclude"}, b.excluded, config.Exclude...),
		check(report.Argument{Name: "skip_wait"}, declared, config.SkipWait...),
		check(report.Argument{Name: "recreate"}, declared, config.Recreate...),
		check(report.Argument{Name: "keep"}, slices.Concat(declared, leaving), config.Keep...),
		check(report.Argument{Name: "ignore_fields"}, declared, config.Ignored.targets()...),
		check(report.Argument{Name: "sensitive_fields"}, declared, config.Sensitive.targets()...),
	)
	warnings = append(warnings, b.checkSensitivePaths()...)
	var faults []*report.Problem
	for i, patch := range config.Patches {
		faults = append(faults, check(report.Argument{Name: "patch", Block: i, Field: "target"}, slices.Concat(b.patched, declared), patch.Target)...)
	}
	for i, wait := range config.WaitFor {
		faults = append(faults, check(report.Argument{Name: "wait_for", Block: i, Field: "target"}, declared, wait.Target)...)
	}
	for _, fault := range faults {
		err = errors.Join(err, fault)
	}
	return warnings, err
}

var unmasked = report.Topic{
	Summary: "Field path masks nothing",
	Advice:  `If it is mistyped, the value is shown in this plan. A key with a dot in it is written data["a.b"].`,
}

func (b *Bundle) checkSensitivePaths() (warnings []*report.Problem) {
	for _, rule := range b.source.Sensitive {
		for _, text := range rule.Paths {
			path, matched, found := fieldpath.MustParse(text), false, false
			for _, o := range b.Objects {
				if rule.Target.Matches(o.Key.In(b.source.Namespace)) {
					matched, found = true, found || o.Key.GroupKind() == kinds.Secret || len(path.Find(o.Content)) > 0
				}
			}
			if matched && !found {
				warnings = append(warnings, unmasked.Errorf("no object that %q picks has %s", rule.Target, text).At(report.Argument{Name: "sensitive_fields"}))
			}
		}
	}
	return warnings
}

func (f Fields) targets() []ident.Pattern {
	patterns := make([]ident.Pattern, len(f))
	for i, rule := range f {
		patterns[i] = rule.Target
	}
	return patterns
}
