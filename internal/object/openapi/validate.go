package openapi

import (
	"errors"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Fault is one way in which an object does not fit a schema.
type Fault struct {
	Kind FaultKind
	Path fieldpath.Path
	// Text follows the path in a message, as in "is required". It quotes the schema, and never the object.
	Text string
}

// FaultKind says at which point the server meets a fault, and so what may still put it right.
type FaultKind int

// The kinds of fault.
const (
	// Malformed is an unknown field or a wrong type, which a server-side apply refuses before any webhook sees it.
	Malformed FaultKind = iota
	// Missing is a required field that is not there.
	Missing
	// BadValue is a scalar that breaks a rule.
	BadValue
	// BadWhole is a map or a list that breaks a rule.
	BadWhole
	// Combination is a value that fails allOf, anyOf, oneOf or not. Servers differ in the formats that count there.
	Combination
	// Pruned is an unknown field that a server-side apply takes, and drops without a word.
	Pruned
)

// Validate returns the faults of what the version would keep of an object. It runs no CEL rules.
func (v Version) Validate(object map[string]any) []Fault {
	return faultsAt(fieldpath.Found{Value: v.stored(object)}, v.schema)
}

// ValidateDocument is Validate for a server-side apply, to which unknown fields matter too.
func (v Version) ValidateDocument(document map[string]any) []Fault {
	faults := slices.DeleteFunc(v.Validate(document), func(f Fault) bool {
		return len(f.Path) > 0 && f.Path[0].Name == "status" // no document has one, so these come from defaults
	})
	for _, dropped := range v.Drops(document) {
		parent := dropped.Path[:len(dropped.Path)-1]
		hasWrongParent := slices.ContainsFunc(faults, func(f Fault) bool {
			return f.Kind == Malformed && parent.StartsWith(f.Path)
		})
		switch {
		case dropped.Value == nil, hasWrongParent: // a null loses no data, and a wrong parent has its own fault
		case v.isClosed(parent):
			faults = append(faults, Fault{Malformed, dropped.Path, "is not a field"})
		default:
			faults = append(faults, Fault{Pruned, dropped.Path, "is not a field, and the server will drop it"})
		}
	}
	return faults
}

// isClosed reports whether a server-side apply refuses unknown fields in the map at a path. Unlike pruning,
// it allows them in a map without properties, and at any depth below x-kubernetes-preserve-unknown-fields.
func (v Version) isClosed(path fieldpath.Path) bool {
	s := v.schema
	for _, step := range path {
		if s == nil || s.XPreserveUnknownFields {
			return false
		}
		s = below(s, step)
	}
	isMetadata := len(path) == 1 && path[0].Name == "metadata"
	return isMetadata || (s != nil && len(s.Properties) > 0)
}

// faultsAt walks the object itself, because the validator's paths are text in which a key cannot be told apart.
func faultsAt(at fieldpath.Found, s *structural.Structural) []Fault {
	if s == nil || (at.Value == nil && s.Nullable) {
		return nil
	}
	if fault := typeFault(at, s); fault != nil {
		return []Fault{*fault}
	}
	var faults []Fault
	if s.ValueValidation != nil {
		faults = ruleFaults(at, *s.ValueValidation)
	}
	for _, child := range children(at) {
		faults = append(faults, faultsAt(child, below(s, lastStep(child.Path)))...)
	}
	return faults
}

func typeFault(at fieldpath.Found, s *structural.Structural) *Fault {
	types := []string{s.Type}
	if s.XIntOrString {
		types = []string{"integer", "string"}
	} else if s.Type == "" {
		return nil
	}
	if len(check(at.Value, &spec.Schema{SchemaProps: spec.SchemaProps{Type: types}})) == 0 {
		return nil
	}
	fault := Fault{Malformed, at.Path, "must be of type " + strings.Join(types, " or ")}
	// The merge of an apply lets these through to the webhooks: it has one type for all numbers, and takes any null.
	if _, isFraction := at.Value.(float64); (isFraction && s.Type == "integer") || at.Value == nil || s.XIntOrString {
		fault.Kind = BadValue
	}
	return &fault
}

func ruleFaults(at fieldpath.Found, rules structural.ValueValidation) []Fault {
	var faults []Fault
	kind := BadValue
	fields, isMap := at.Value.(map[string]any)
	if _, isList := at.Value.([]any); isMap || isList {
		kind = BadWhole
	}
	for _, name := range rules.Required {
		if _, isSet := fields[name]; isMap && !isSet {
			faults = append(faults, Fault{Missing, at.Path.Field(name), "is required"})
		}
	}
	if text, isText := at.Value.(string); isText && breaksFormat(text, rules.Format) {
		faults = append(faults, Fault{BadValue, at.Path, "must have the format " + rules.Format})
	}

	combined := structural.ValueValidation{AllOf: rules.AllOf, AnyOf: rules.AnyOf, OneOf: rules.OneOf, Not: rules.Not}
	if len(check(at.Value, schemaOf(combined))) > 0 { // these errors may quote values
		faults = append(faults, Fault{Combination, at.Path, "does not meet the schema's allOf, anyOf, oneOf or not"})
	}
	rules.AllOf, rules.AnyOf, rules.OneOf, rules.Not, rules.Required, rules.Format = nil, nil, nil, nil, nil, ""
	for _, err := range check(at.Value, schemaOf(rules)) {
		if broken, isRule := errors.AsType[*openapierrors.Validation](err); isRule {
			_, text, _ := strings.Cut(broken.Error(), " in body ")
			faults = append(faults, Fault{kind, at.Path, text})
		}
	}
	return faults
}

// breaksFormat leaves out the k8s-* formats, which a server before 1.34 ignores.
func breaksFormat(text, format string) bool {
	isChecked := strfmt.Default.ContainsName(format) && !strings.HasPrefix(format, "k8s")
	return isChecked && !strfmt.Default.Validates(format, text)
}

func schemaOf(rules structural.ValueValidation) *spec.Schema {
	return (&structural.Structural{ValueValidation: &rules}).ToKubeOpenAPI()
}

func check(value any, schema *spec.Schema) []error {
	return validate.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(value).Errors
}
