package bundle

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Terraform plans a replacement with the very same calls whether or not it is under create_before_destroy. Only the
// configuration tells, and Terraform starts a provider in its root module. What is read here decides only when a
// replacement is refused, at plan or at apply, so a file that cannot be read is passed over.

// mayCreateBeforeDestroy reports whether a bundle that may have this name sets create_before_destroy.
func mayCreateBeforeDestroy(name string) bool {
	for _, file := range configurationFiles() {
		text, _ := os.ReadFile(file)
		parsed, _ := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
		for _, block := range parsed.Body.(*hclsyntax.Body).Blocks {
			isBundle := block.Type == "resource" && slices.Index(block.Labels, "kubeyaml_bundle") == 0
			if isBundle && mayBe(block, "name", cty.StringVal(name)) && createsBeforeDestroy(block) {
				return true
			}
		}
	}
	return false
}

func createsBeforeDestroy(resource *hclsyntax.Block) bool {
	return slices.ContainsFunc(resource.Body.Blocks, func(block *hclsyntax.Block) bool {
		return block.Type == "lifecycle" && mayBe(block, "create_before_destroy", cty.True)
	})
}

// mayBe reports whether a block sets an argument to a value, or to an expression that refers to others.
func mayBe(block *hclsyntax.Block, argument string, wanted cty.Value) bool {
	attribute := block.Body.Attributes[argument]
	if attribute == nil {
		return false
	}
	value, problems := attribute.Expr.Value(nil)
	return problems.HasErrors() || value.RawEquals(wanted)
}

// configurationFiles returns those of the root module, and of the modules that terraform init has listed.
func configurationFiles() []string {
	var manifest struct{ Modules []struct{ Dir string } }
	text, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "modules", "modules.json"))
	_ = json.Unmarshal(text, &manifest)

	var files []string
	for _, module := range append(manifest.Modules, struct{ Dir string }{"."}) {
		entries, _ := os.ReadDir(module.Dir)
		for _, entry := range entries {
			if extension := filepath.Ext(entry.Name()); extension == ".tf" || extension == ".tofu" {
				files = append(files, filepath.Join(module.Dir, entry.Name()))
			}
		}
	}
	return files
}
