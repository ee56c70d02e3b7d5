package input

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var unmatched = report.Topic{
	Summary: "Pattern matches nothing",
	Advice: "A pattern reads Kind[.group]/[namespace/]name, and any part may hold *. " +
		"Compare it with the keys of the objects attribute.",
}

// CheckPatterns reports the patterns that pick none of the declared objects.
// keep may also pick those that are leaving the bundle.
func (b *Bundle) CheckPatterns(config Config, declared, leaving []ident.Key) (warnings []*report.Problem, err error) {
	warnings = slices.Concat(
		checkMatches(report.Argument{Name: "exclude"}, b.excluded, config.Exclude...),
		checkMatches(report.Argument{Name: "skip_wait"}, declared, config.SkipWait...),
		checkMatches(report.Argument{Name: "recreate"}, declared, config.Recreate...),
		checkMatches(report.Argument{Name: "show_full"}, declared, config.ShowFull...),
		checkMatches(report.Argument{Name: "allow_field_loss"}, declared, config.AllowFieldLoss...),
		checkKeep(slices.Concat(declared, leaving), config.Keep),
		checkMatches(report.Argument{Name: "ignore_fields"}, declared, config.Ignored.targets()...),
		checkRestarts(config, declared),
	)
	faults := b.checkTransforms(declared)
	for i, wait := range config.WaitFor {
		at := report.Argument{Name: "wait_for", Block: i, Field: "target"}
		faults = append(faults, checkMatches(at, declared, wait.Target)...)
	}
	return warnings, report.Join(faults)
}

// checkKeep allows for the claims and the volumes that the bundle's objects may make, or hold.
func checkKeep(keys []ident.Key, keep ident.Patterns) []*report.Problem {
	mayHaveClaims := slices.ContainsFunc(keys, func(key ident.Key) bool {
		return kinds.MayOwnClaims(key.GroupKind()) || key.GroupKind() == kinds.Namespace
	})
	keep = slices.DeleteFunc(slices.Clone(keep), func(pattern ident.Pattern) bool {
		names := ident.Patterns{pattern}.NameKind
		return mayHaveClaims && (names(kinds.PersistentVolumeClaim.Kind) || names(kinds.PersistentVolume.Kind))
	})
	return checkMatches(report.Argument{Name: "keep"}, keys, keep...)
}

// checkMatches reports each pattern that picks none of the keys.
func checkMatches(at report.Argument, keys []ident.Key, patterns ...ident.Pattern) (problems []*report.Problem) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(keys, pattern.Matches) {
			problems = append(problems, matchesNothing(pattern, at.Name).At(at))
		}
	}
	return problems
}

func matchesNothing(pattern ident.Pattern, argument string) *report.Problem {
	return unmatched.Errorf("%q in %s matches no object of this bundle", pattern, argument)
}

func (f Fields) targets() []ident.Pattern {
	patterns := make([]ident.Pattern, len(f))
	for i, rule := range f {
		patterns[i] = rule.Target
	}
	return patterns
}
