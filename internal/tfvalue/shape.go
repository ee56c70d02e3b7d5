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
	form     form
	element  *shape            // of a list or a dictionary
	fields   map[string]*shape // of a record
	elements []*shape          // of a tuple

	cached tftypes.Type
}

var (
	openShape    = &shape{form: open, cached: tftypes.DynamicPseudoType}
	textShape    = &shape{form: text, cached: tftypes.String}
	numberShape  = &shape{form: number, cached: tftypes.Number}
	booleanShape = &shape{form: boolean, cached: tftypes.Bool}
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
			return &shape{form: list, element: common}
		}
		return &shape{form: tuple, elements: elements}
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
			return &shape{form: dictionary, element: common}
		}
	} else if schema != nil {
		for name, property := range schema.Properties {
			if fields[name] == nil {
				fields[name] = shapeOfAbsent(property)
			}
		}
	}
	return &shape{form: record, fields: fields}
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
		return &shape{form: list, element: element}
	}
	if isDictionary(schema) && shapeOfScalar(schema.Values) != openShape {
		return &shape{form: dictionary, element: shapeOfScalar(schema.Values)}
	}
	return openShape
}

func shapeOfScalar(schema *openapi.Schema) *shape {
	if schema != nil {
		switch schema.Type {
		case "string":
			return textShape
		case "integer", "number":
			return numberShape
		case "boolean":
			return booleanShape
		}
	}
	return openShape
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
	case a.form != b.form, len(a.fields) != len(b.fields), len(a.elements) != len(b.elements):
		return nil
	}
	unified := a
	changed := func() *shape {
		if unified == a {
			unified = &shape{
				form: a.form, element: a.element, fields: maps.Clone(a.fields), elements: slices.Clone(a.elements),
			}
		}
		return unified
	}
	if a.element != nil {
		if element := unify(a.element, b.element); element == nil {
			return nil
		} else if element != a.element {
			changed().element = element
		}
	}
	for name, own := range a.fields {
		if b.fields[name] == nil {
			return nil
		}
		if field := unify(own, b.fields[name]); field == nil {
			return nil
		} else if field != own {
			changed().fields[name] = field
		}
	}
	for i, own := range a.elements {
		if element := unify(own, b.elements[i]); element == nil {
			return nil
		} else if element != own {
			changed().elements[i] = element
		}
	}
	return unified
}

func (s *shape) terraformType() tftypes.Type {
	if s.cached != nil {
		return s.cached
	}
	switch s.form {
	case list:
		s.cached = tftypes.List{ElementType: s.element.terraformType()}
	case dictionary:
		s.cached = tftypes.Map{ElementType: s.element.terraformType()}
	case tuple:
		types := make([]tftypes.Type, len(s.elements))
		for i, element := range s.elements {
			types[i] = element.terraformType()
		}
		s.cached = tftypes.Tuple{ElementTypes: types}
	default:
		types := make(map[string]tftypes.Type, len(s.fields))
		for name, field := range s.fields {
			types[name] = field.terraformType()
		}
		s.cached = tftypes.Object{AttributeTypes: types}
	}
	return s.cached
}
