package bundle

import (
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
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

func (f Fields) targets() []ident.Pattern {
	patterns := make([]ident.Pattern, len(f))
	for i, rule := range f {
		patterns[i] = rule.Target
	}
	return patterns
}
