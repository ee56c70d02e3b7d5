package rawprovider

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const defaultTimeout = 10 * time.Minute

// arguments reads the values that need checking, and collects all that is wrong with them.
type arguments struct {
	values
	errs []error
}

func (a *arguments) err() error { return errors.Join(a.errs...) }

func (a *arguments) check(at report.Argument, err error) (ok bool) {
	for _, problem := range report.Problems(err, badArgument) {
		a.errs = append(a.errs, badArgument.Errorf("%s: %w", at.Name, problem.Err).At(at))
	}
	return err == nil
}

func (a *arguments) failf(name, format string, args ...any) {
	a.check(report.Argument{Name: name}, fmt.Errorf(format, args...))
}

func (a *arguments) nonEmpty(name string) string {
	if a.isSet(name) && a.text(name) == "" {
		a.failf(name, "it must not be empty")
	}
	return a.text(name)
}

func checkChoice[T ~string](a *arguments, name string, first, second, third T) {
	if chosen := T(a.text(name)); a.isSet(name) && !slices.Contains([]T{first, second, third}, chosen) {
		a.failf(name, "%q is none of %q, %q and %q", chosen, first, second, third)
	}
}

// namespace takes "" for none, as Kubernetes does.
func (a *arguments) namespace() string {
	name := a.text("namespace")
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		a.failf("namespace",
			`%q is not a namespace's name, which has up to 63 lower-case letters, digits and "-"`, name)
	}
	return name
}

// count returns a whole number of at least 1, or 0 if there is none.
func (a *arguments) count(name string) int {
	if !a.isSet(name) {
		return 0
	}
	number := as[big.Float](a.values[name])
	count, accuracy := number.Int64()
	if accuracy != big.Exact || count < 1 || count > math.MaxInt32 {
		a.failf(name, "it must be a whole number of at least 1")
		return 0
	}
	return int(count)
}

func (a *arguments) pattern(at report.Argument, text string) (ident.Pattern, bool) {
	pattern, err := ident.ParsePattern(text)
	return pattern, a.check(at, err)
}

func (a *arguments) patterns(name string) ident.Patterns {
	var patterns ident.Patterns
	for _, text := range a.texts(name) {
		if pattern, ok := a.pattern(report.Argument{Name: name}, text); ok {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// target reads the pattern of a nested block.
func (a *arguments) target(name string, i int, nested values) (ident.Pattern, bool) {
	if !nested.isSet("target") {
		return ident.Pattern{}, false
	}
	return a.pattern(report.Argument{Name: name, Block: i, Field: "target"}, nested.text("target"))
}

func (a *arguments) fields(name string) input.Fields {
	at, rules := report.Argument{Name: name}, valuesOf(a.values[name])
	var fields input.Fields
	for _, text := range slices.Sorted(maps.Keys(rules)) {
		target, ok := a.pattern(at, text)
		for _, path := range rules.texts(text) {
			parsed, err := fieldpath.Parse(path)
			if err == nil && name == "ignore_fields" && ident.CoversIdentity(parsed) {
				err = fmt.Errorf("%q covers what names the object, which cannot be ignored", path)
			}
			ok = a.check(at, err) && ok
		}
		if ok {
			fields = append(fields, input.FieldRule{Target: target, Paths: rules.texts(text)})
		}
	}
	return fields
}

// triggers takes a null value for no key. Its errors point nowhere, since Terraform would print a value's source.
func (a *arguments) triggers() input.Triggers {
	var triggers input.Triggers
	texts := valuesOf(a.values["triggers"])
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		target, err := ident.ParsePattern(key)
		if err != nil {
			a.errs = append(a.errs, badArgument.Errorf("triggers: %w", err))
		} else if !texts[key].IsNull() {
			trigger := input.Trigger{Target: target, Value: texts.text(key), Unknown: !texts.known(key)}
			triggers = append(triggers, trigger)
		}
	}
	return triggers
}

func timeoutsBlock(operations ...string) block {
	const doc = "A duration such as `90s` or `1h30m`. Defaults to `10m`."
	timeouts := block{name: "timeouts", doc: "How long each operation may take, with its retries and waits."}
	for _, name := range operations {
		timeouts.attributes = append(timeouts.attributes, attribute{name, tftypes.String, optional, nil, doc})
	}
	return timeouts
}

func (a *arguments) timeout(operation string) time.Duration {
	text := valuesOf(a.values["timeouts"]).optionalText(operation)
	if text == nil {
		return defaultTimeout
	}
	timeout, err := time.ParseDuration(*text)
	if err != nil || timeout <= 0 {
		at := report.Argument{Name: "timeouts", Block: -1, Field: operation}
		a.check(at, fmt.Errorf(`%q is not a positive duration such as "90s" or "1h30m"`, *text))
	}
	return timeout
}
