package standin

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/rawprovider"
)

// address names a resource, as in kubeyaml_bundle.b.
type address string

func (a address) typeName() string {
	typeName, _, _ := strings.Cut(string(a), ".")
	return typeName
}

func (a address) schema() *tfprotov6.Schema { return schemas().ResourceSchemas[a.typeName()] }

func (a address) valueType() cty.Type { return valueTypes()[a.typeName()] }

func (a address) null() cty.Value { return cty.NullVal(a.valueType()) }

var schemas = sync.OnceValue(func() *tfprotov6.GetProviderSchemaResponse {
	return sure(rawprovider.New(version).GetProviderSchema(context.Background(), nil))
})

var valueTypes = sync.OnceValue(func() map[string]cty.Type {
	types := map[string]cty.Type{}
	for name, schema := range schemas().ResourceSchemas {
		types[name] = hcldec.ImpliedType(specOf(schema.Block))
	}
	return types
})

// sure is for calls that fail only through a bug in this package.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func specOf(block *tfprotov6.SchemaBlock) hcldec.Spec {
	spec := hcldec.ObjectSpec{}
	for _, a := range block.Attributes {
		//nolint:staticcheck // JSON is the one spelling of a type that both libraries have
		valueType := sure(ctyjson.UnmarshalType(sure(a.Type.MarshalJSON())))
		spec[a.Name] = &hcldec.AttrSpec{Name: a.Name, Type: valueType, Required: a.Required}
	}
	for _, b := range block.BlockTypes {
		switch nested := specOf(b.Block); {
		case b.Nesting == tfprotov6.SchemaNestedBlockNestingModeSingle:
			spec[b.TypeName] = &hcldec.BlockSpec{TypeName: b.TypeName, Nested: nested}
		case hcldec.ImpliedType(nested).HasDynamicTypes():
			spec[b.TypeName] = &hcldec.BlockTupleSpec{TypeName: b.TypeName, Nested: nested}
		default:
			spec[b.TypeName] = &hcldec.BlockListSpec{TypeName: b.TypeName, Nested: nested}
		}
	}
	return spec
}

// config is a root module, evaluated.
type config struct {
	provider  cty.Value
	resources map[address]cty.Value
}

var moduleSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
}}

func readConfig(dir string) (config, error) {
	blocks, err := readBlocks(dir)
	if err != nil {
		return config{}, err
	}
	scope := &hcl.EvalContext{Functions: map[string]function.Function{"file": fileFunction(dir)}}
	c := config{resources: map[address]cty.Value{}}
	for _, block := range blocks {
		var faults hcl.Diagnostics
		switch a := address(strings.Join(block.Labels, ".")); {
		case block.Type == "provider":
			c.provider, faults = hcldec.Decode(block.Body, specOf(schemas().Provider.Block), scope)
		case a.schema() == nil:
			faults = hcl.Diagnostics{{Severity: hcl.DiagError, Summary: string(a) + " needs the real CLI"}}
		default:
			c.resources[a], faults = hcldec.Decode(block.Body, specOf(a.schema().Block), scope)
		}
		if faults.HasErrors() {
			return config{}, faults
		}
	}
	return c, nil
}

func readBlocks(dir string) (hcl.Blocks, error) {
	var blocks hcl.Blocks
	for _, name := range sure(filepath.Glob(filepath.Join(dir, "*.tf"))) {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, faults := hclsyntax.ParseConfig(text, filepath.Base(name), hcl.InitialPos)
		if faults.HasErrors() {
			return nil, faults
		}
		content, faults := file.Body.Content(moduleSchema)
		if faults.HasErrors() {
			return nil, faults
		}
		blocks = append(blocks, content.Blocks...)
	}
	return blocks, nil
}

func fileFunction(dir string) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			path := args[0].AsString()
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			text, err := os.ReadFile(path)
			return cty.StringVal(string(text)), err
		},
	})
}
