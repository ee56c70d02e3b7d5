// Package tfvalue converts between Kubernetes JSON and Terraform values.
package tfvalue

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// Typed converts a value under its schema, which may be nil or wrong. Like
// elements make a list, a map of like values a map, and a field that the
// schema declares and the value omits is null.
func Typed(value any, schema *openapi.Schema) tftypes.Value {
	return shapeOf(value, schema, true).convert(value)
}

// Literal converts a value into objects and tuples, as if it were written in HCL.
func Literal(value any) tftypes.Value { return shapeOf(value, nil, false).convert(value) }

func (s *shape) convert(value any) tftypes.Value {
	switch value := value.(type) {
	case int64:
		return tftypes.NewValue(tftypes.Number, new(big.Float).SetInt64(value))
	case float64:
		// Terraform reads 0.1 at 512 bits, and that is not the float64 nearest to it.
		exact, _, _ := big.ParseFloat(strconv.FormatFloat(value, 'g', -1, 64), 10, 512, big.ToNearestEven)
		return tftypes.NewValue(tftypes.Number, exact)
	case []any:
		elements := make([]tftypes.Value, len(value))
		for i, element := range value {
			if s.form == tuple {
				elements[i] = s.parts[i].convert(element)
			} else {
				elements[i] = s.parts[0].convert(element)
			}
		}
		return tftypes.NewValue(s.terraformType(), elements)
	case map[string]any:
		fields := make(map[string]tftypes.Value, max(len(value), len(s.names)))
		for i, name := range s.names {
			fields[name] = s.parts[i].convert(value[name])
		}
		if s.form == dictionary {
			for name, field := range value {
				fields[name] = s.parts[0].convert(field)
			}
		}
		return tftypes.NewValue(s.terraformType(), fields)
	default:
		return tftypes.NewValue(s.terraformType(), value)
	}
}

// JSON converts a known Terraform value back.
func JSON(value tftypes.Value) (any, error) {
	if value.IsNull() {
		return nil, nil
	}
	switch value.Type().(type) {
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		var elements []tftypes.Value
		err := value.As(&elements)
		converted := make([]any, len(elements))
		for i := 0; i < len(elements) && err == nil; i++ {
			converted[i], err = JSON(elements[i])
		}
		return converted, err
	case tftypes.Map, tftypes.Object:
		var fields map[string]tftypes.Value
		err := value.As(&fields)
		converted := make(map[string]any, len(fields))
		for name, field := range fields {
			converted[name], err = JSON(field)
			if err != nil {
				break
			}
		}
		return converted, err
	default:
		return scalarJSON(value)
	}
}

func scalarJSON(value tftypes.Value) (any, error) {
	var (
		text    string
		boolean bool
		number  big.Float
	)
	if value.As(&text) == nil {
		return text, nil
	}
	if value.As(&boolean) == nil {
		return boolean, nil
	}
	if err := value.As(&number); err != nil {
		return nil, err
	}
	if integer, accuracy := number.Int64(); accuracy == big.Exact {
		return integer, nil
	}
	float, _ := number.Float64()
	if math.IsInf(float, 0) {
		return nil, errors.New("a number is too large for Kubernetes; make it a string")
	}
	return float, nil
}
