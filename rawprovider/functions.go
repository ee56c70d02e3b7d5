package rawprovider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/tfvalue"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// function is a pure function of one argument.
type function struct {
	summary, doc string
	parameter    tfprotov6.FunctionParameter
	result       tftypes.Type
	call         func(tftypes.Value) (tftypes.Value, error)
}

var bodyParameter = tfprotov6.FunctionParameter{
	Name:        "body",
	Type:        tftypes.String,
	Description: "YAML or JSON documents and Lists, as `yaml_body` takes them.",
}

var functions = map[string]function{
	"decode": {
		"Read the objects in a body",
		"Returns a tuple of the objects in a body, in order, as they are written and with Lists expanded.",
		bodyParameter, tftypes.DynamicPseudoType, decodeFunction,
	},
	"split": {
		"Split a body into one document for each object",
		"Returns a map from each object's key to its YAML text, for `for_each` and for import IDs.",
		bodyParameter, stringMap, splitFunction,
	},
	"encode": {
		"Write objects as YAML documents",
		"Returns YAML documents that read back as the same values: `\"yes\"`, `\"0644\"` and `\"1e3\"` stay strings. " +
			"An empty sequence gives an empty List.",
		tfprotov6.FunctionParameter{
			Name:        "value",
			Type:        tftypes.DynamicPseudoType,
			Description: "An object, or a sequence of objects.",
		},
		tftypes.String, encodeFunction,
	},
}

func decodeFunction(body tftypes.Value) (tftypes.Value, error) {
	docs, _, err := yamlsplit.Split(as[string](body))
	objects := make([]any, len(docs))
	for i, doc := range docs {
		objects[i] = doc.Object
	}
	return tfvalue.Literal(objects), err
}

func splitFunction(body tftypes.Value) (tftypes.Value, error) {
	docs, _, err := yamlsplit.Split(as[string](body))
	errs := []error{err}
	texts, lines := map[string]string{}, map[string]int{}
	for _, doc := range docs {
		key := ident.Of(doc.Object).String()
		text, err := yamlsplit.Join([]map[string]any{doc.Object})
		if first, repeated := texts[key]; repeated && first != text {
			err = fmt.Errorf("%s is at line %d and, with different content, at line %d; remove one, or rename it",
				key, lines[key], doc.Line)
		}
		texts[key], lines[key], errs = text, doc.Line, append(errs, err)
	}
	return textMapValue(texts), errors.Join(errs...)
}

func encodeFunction(argument tftypes.Value) (tftypes.Value, error) {
	value, err := tfvalue.JSON(argument)
	if err != nil {
		return tftypes.Value{}, err
	}
	sequence, isSequence := value.([]any)
	if !isSequence {
		sequence = []any{value}
	}
	objects := make([]map[string]any, len(sequence))
	for i, element := range sequence {
		objects[i] = fieldpath.Map(element)
		if objects[i] == nil {
			return tftypes.Value{}, errors.New("it must be an object, or a sequence that holds only objects")
		}
	}
	text, err := yamlsplit.Join(objects)
	return textValue(text), err
}

func functionSignatures() map[string]*tfprotov6.Function {
	signatures := map[string]*tfprotov6.Function{}
	for name, f := range functions {
		f.parameter.DescriptionKind = tfprotov6.StringKindMarkdown
		signatures[name] = &tfprotov6.Function{
			Summary: f.summary, Description: f.doc, DescriptionKind: tfprotov6.StringKindMarkdown,
			Parameters: []*tfprotov6.FunctionParameter{&f.parameter}, Return: &tfprotov6.FunctionReturn{Type: f.result},
		}
	}
	return signatures
}

func (s *server) GetFunctions(
	context.Context, *tfprotov6.GetFunctionsRequest,
) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{Functions: functionSignatures()}, nil
}

func (s *server) CallFunction(
	_ context.Context, req *tfprotov6.CallFunctionRequest,
) (*tfprotov6.CallFunctionResponse, error) {
	f, ok := functions[req.Name]
	if !ok || len(req.Arguments) != 1 {
		err := fmt.Errorf("kubeyaml has no function %q of %d arguments", req.Name, len(req.Arguments))
		return functionError(err), nil
	}
	var result tfprotov6.DynamicValue
	err := parallel.Recover(func() error {
		value, err := req.Arguments[0].Unmarshal(f.parameter.Type)
		if err == nil {
			value, err = f.call(value)
		}
		if err == nil {
			result, err = tfprotov6.NewDynamicValue(f.result, value)
		}
		return err
	})
	if err != nil {
		return functionError(err), nil
	}
	return &tfprotov6.CallFunctionResponse{Result: &result}, nil
}
