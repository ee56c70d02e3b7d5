package tfvalue

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// form is the outermost layer of a shape.
type form int

const (
	open form = iota // nothing is known: only nulls have been seen
	text
	number
	boolean
	list
	dictionary
	record
	tuple
)

// shape is a Terraform type that may still have open parts. Terraform wants the
// elements of a list to be of one type, so a field that is null in one element
// takes its type from the others. Shapes are never changed once made.
type shape struct {
	form form
	// parts holds a tuple's elements, a record's fields, or the one shape of the elements of a list or a dictionary.
	parts []*shape
	names []string // of a record's fields, sorted

	cached tftypes.Type
}

var (
	openShape    = &shape{form: open, cached: tftypes.DynamicPseudoType}
	textShape    = &shape{form: text, cached: tftypes.String}
	numberShape  = &shape{form: number, cached: tftypes.Number}
	booleanShape = &shape{form: boolean, cached: tftypes.Bool}

	scalarShapes = map[string]*shape{
		"string": textShape, "integer": numberShape, "number": numberShape, "boolean": booleanShape,
	}
)

// shapeOf goes by the value, and by the schema only where that agrees with it.
// With lists false, every sequence is a tuple.
func shapeOf(value any, schema *openapi.Schema, lists bool) *shape {
	switch value := value.(type) {
	case string:
		return textShape
	case bool:
		return booleanShape
	case int64, float64:
		return numberShape
	case []any:
		elements := make([]*shape, len(value))
		for i, element := range value {
			elements[i] = shapeOf(element, schema.Element(), lists)
		}
		if common := commonShape(slices.Values(elements), schema.Element()); common != nil && lists {
			return &shape{form: list, parts: []*shape{common}}
		}
		return &shape{form: tuple, parts: elements}
	case map[string]any:
		return shapeOfFields(value, schema, lists)
	default:
		return shapeOfAbsent(schema)
	}
}

func shapeOfFields(value map[string]any, schema *openapi.Schema, lists bool) *shape {
	fields := make(map[string]*shape, len(value))
	for name, field := range value {
		fields[name] = shapeOf(field, schema.Field(name), lists)
	}
	if isDictionary(schema) {
		if common := commonShape(maps.Values(fields), schema.Values); common != nil {
			return &shape{form: dictionary, parts: []*shape{common}}
		}
	} else if schema != nil {
		for name, property := range schema.Properties {
			if fields[name] == nil {
				fields[name] = shapeOfAbsent(property)
			}
		}
	}
	names := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(names)
	parts := make([]*shape, len(names))
	for i, name := range names {
		parts[i] = fields[name]
	}
	return &shape{form: record, parts: parts, names: names}
}

func isDictionary(schema *openapi.Schema) bool {
	return schema != nil && schema.Values != nil && len(schema.Properties) == 0
}

// shapeOfAbsent types a null. It leaves anything larger than a collection of
// scalars open: a schema can be endless, and a Pod's alone has a thousand fields.
func shapeOfAbsent(schema *openapi.Schema) *shape {
	if scalar := shapeOfScalar(schema); scalar != openShape {
		return scalar
	}
	if element := shapeOfScalar(schema.Element()); element != openShape {
		return &shape{form: list, parts: []*shape{element}}
	}
	if isDictionary(schema) && shapeOfScalar(schema.Values) != openShape {
		return &shape{form: dictionary, parts: []*shape{shapeOfScalar(schema.Values)}}
	}
	return openShape
}

func shapeOfScalar(schema *openapi.Schema) *shape {
	if schema == nil {
		return openShape
	}
	return cmp.Or(scalarShapes[schema.Type], openShape)
}

// commonShape returns the shape that all have, or nil. The schema types an empty collection.
func commonShape(shapes iter.Seq[*shape], schema *openapi.Schema) *shape {
	var common *shape
	for s := range shapes {
		common = unify(cmp.Or(common, s), s)
		if common == nil {
			return nil
		}
	}
	return cmp.Or(common, shapeOfAbsent(schema))
}

// unify fills the open parts of each shape from the other, or returns nil if they differ.
// It returns a itself if b adds nothing, so that a long list of like elements shares one shape.
func unify(a, b *shape) *shape {
	switch {
	case a == b, b.form == open:
		return a
	case a.form == open:
		return b
	case a.form != b.form, len(a.parts) != len(b.parts), !slices.Equal(a.names, b.names):
		return nil
	}
	parts := make([]*shape, len(a.parts))
	for i := range parts {
		parts[i] = unify(a.parts[i], b.parts[i])
		if parts[i] == nil {
			return nil
		}
	}
	if slices.Equal(parts, a.parts) {
		return a
	}
	return &shape{form: a.form, parts: parts, names: a.names}
}

func (s *shape) terraformType() tftypes.Type {
	if s.cached != nil {
		return s.cached
	}
	switch s.form {
	case list:
		s.cached = tftypes.List{ElementType: s.parts[0].terraformType()}
	case dictionary:
		s.cached = tftypes.Map{ElementType: s.parts[0].terraformType()}
	case tuple:
		types := make([]tftypes.Type, len(s.parts))
		for i, element := range s.parts {
			types[i] = element.terraformType()
		}
		s.cached = tftypes.Tuple{ElementTypes: types}
	default:
		types := make(map[string]tftypes.Type, len(s.names))
		for i, name := range s.names {
			types[name] = s.parts[i].terraformType()
		}
		s.cached = tftypes.Object{AttributeTypes: types}
	}
	return s.cached
}
