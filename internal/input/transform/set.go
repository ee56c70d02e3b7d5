package transform

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Set is a set block.
type Set struct {
	Target   ident.Pattern
	Field    fieldpath.Path
	Optional bool
	// Value is Kubernetes JSON. nil removes the field.
	Value any
	// Unknown is true in a plan that does not have the value yet. Value is then the prior one, or nil to leave the
	// field as the document has it, so that the rest of the object can be compared with what it was.
	Unknown bool
}

func (s Set) samePlace(other Set) bool {
	return s.Target.Equal(other.Target) && slices.Equal(s.Field, other.Field)
}

// Equal reports whether two blocks make the same change.
func (s Set) Equal(other Set) bool {
	return s.samePlace(other) && reflect.DeepEqual(s.Value, other.Value)
}

// WithStandIns gives each set whose value is unknown its prior value.
func WithStandIns(sets, prior []Set) []Set {
	sets = slices.Clone(sets)
	for i, set := range sets {
		if at := slices.IndexFunc(prior, set.samePlace); set.Unknown && at >= 0 {
			sets[i].Value = prior[at].Value
		}
	}
	return sets
}

func (s Set) applyTo(d *Document) error {
	d.mergeRepeatedEntries()
	content, err := s.setBelow(fieldpath.Found{Value: d.Content}, s.Field)
	if err != nil {
		return err
	}
	if s.Unknown {
		d.UnknownFields = append(d.UnknownFields, s.Field)
	}
	if !s.Unknown || s.Value != nil {
		d.Content = fieldpath.Map(content)
	}
	if d.kind == kinds.Secret && s.Value == nil && !s.Unknown {
		d.Content = withoutSecretKeys(d.Content, s.Field)
	}
	return d.checkLimits()
}

// withoutSecretKeys removes a path from both data and stringData, which are one field in the cluster and in a plan.
func withoutSecretKeys(secret map[string]any, path fieldpath.Path) map[string]any {
	both := []string{"data", "stringData"}
	if !slices.Contains(both, path[0].Name) {
		return secret
	}
	for _, field := range both {
		secret = slices.Concat(fieldpath.Path{{Name: field}}, path[1:]).Without(secret)
	}
	return secret
}

// setBelow returns a value with the rest of the path set. It copies what it changes.
// It creates maps, and never a list's entry: a mistyped name would otherwise add a container.
func (s Set) setBelow(at fieldpath.Found, rest fieldpath.Path) (any, error) {
	if len(rest) == 0 {
		return s.Value, nil
	}
	step, children := rest[0], rest[0].Children(at)
	switch fields, isMap := at.Value.(map[string]any); {
	case step.Kind == fieldpath.Field && (isMap || at.Value == nil):
		children = []fieldpath.Found{{Path: at.Path.Then(step), Value: fields[step.Name]}}
	case step.Kind == fieldpath.Field && fieldpath.List(at.Value) != nil:
		return nil, fmt.Errorf("%s is a list; pick its entries with [name=NAME], [0] or [*]", at.Path)
	case step.Kind == fieldpath.Field:
		return nil, fmt.Errorf("%s is not a map, so it cannot have a field; correct the path", at.Path)
	case len(children) == 0 && step.Kind != fieldpath.Every:
		return nil, fmt.Errorf("it has no %s; correct the path, or add that entry with a patch", at.Path.Then(step))
	}

	result, err := at.Value, ErrNotApplicable // the error stays if [*] picks nothing
	for _, child := range slices.Backward(children) {
		value, childErr := s.setBelow(child, rest[1:])
		if errors.Is(childErr, ErrNotApplicable) {
			continue
		} else if childErr != nil {
			return nil, childErr
		}
		result, err = withChild(result, child.Path[len(child.Path)-1], value), nil
	}
	return result, err
}

// withChild returns a copy of a map or a list with one value replaced or, for nil, removed.
func withChild(parent any, step fieldpath.Step, value any) any {
	if step.Kind == fieldpath.Field && value != nil { // the field may be new, and so may the map
		return fieldpath.With(fieldpath.Map(parent), value, step.Name)
	}
	return fieldpath.Rebuild(parent, func(at fieldpath.Step, child any) any {
		if at != step {
			return child
		}
		return cmp.Or(value, fieldpath.Remove)
	})
}
