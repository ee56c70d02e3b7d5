package e2e

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/pages"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

// This file runs `terraform validate` on the HCL of the README and docs. Each block is a module by itself.

const howBlocksGetTheirContext = `A block is given what it refers to and does not declare:
  a file            from internal/e2e/testdata/pages/files
  a resource        from internal/e2e/testdata/pages/given.tf
  a variable        with an unknown value
  a cloud resource  as an unknown value, if cloudResources in pages_test.go lists its type`

// cloudResources matches references to resources whose providers are too large to fetch.
var cloudResources = regexp.MustCompile(
	`\b(aws_eks_cluster|aws_eks_node_group|google_container_cluster|azurerm_kubernetes_cluster)\.\w+`)

// pinnedProviders are the other providers that a block may use, by their local names.
var pinnedProviders = map[string]string{
	"helm":       "registry.terraform.io/hashicorp/helm",
	"kubernetes": "registry.terraform.io/hashicorp/kubernetes",
	"kubectl":    "registry.terraform.io/alekc/kubectl",
}

func TestEveryHCLBlockOfTheManualIsValid(t *testing.T) {
	t.Parallel()
	all, err := pages.Read(os.DirFS(tools.Root()))
	Must(t, err)
	blocks, err := pages.HCL(all)
	if err != nil {
		t.Error(err)
	}
	if len(blocks) == 0 {
		t.Fatal("found no HCL")
	}
	if faults := validateBlocks(t, blocks); faults != "" {
		t.Errorf("%s\n%s", faults, howBlocksGetTheirContext)
	}
}

func TestInvalidHCLIsReportedByPageAndLine(t *testing.T) {
	t.Parallel()
	block := func(line int, code string) pages.Block { return pages.Block{Page: "docs/a.md", Line: line, Code: code} }
	faults := validateBlocks(t, []pages.Block{
		block(10, HCL(`provider "kubeyaml"`, `hots = aws_eks_cluster.this.endpoint`)),
		block(20, HCL(`resource "kubeyaml_bundle" "a"`, `name = var.name`, `yaml_body = file("missing.yaml")`)),
		block(30, HCL(`resource "kubeyaml_bundle" "a"`, `name = "a"`, `yaml_body = var.body`, `adopt = "often"`)),
		block(40, HCL("import", `to = kubeyaml_bundle.kubegres`, `id = local.undeclared`)),
	})
	for _, place := range []string{"docs/a.md:11", "docs/a.md:22", "docs/a.md:33", "docs/a.md:42"} {
		if !strings.Contains(faults, place) {
			t.Errorf("want %s in:\n%s", place, faults)
		}
	}
}

var (
	opensImport = regexp.MustCompile(`(?m)^import \{`)
	// listedModule matches a line of init's progress.
	listedModule = regexp.MustCompile(`(?m)^- block\d+ in .*\n`)
	// placeInBlock matches how Terraform names a line of a file that writeModule has written.
	placeInBlock = regexp.MustCompile(`(?:[\w./-]*/)?([\w.+-]+\.md)\.tf line (\d+)`)
)

// validateBlocks returns Terraform's errors. The blocks are modules of one root, but for those that have an import,
// which only a root may have.
func validateBlocks(t *testing.T, blocks []pages.Block) string {
	var faults, calls, used string
	common := newRootOfBlocks(t)
	for i, block := range blocks {
		if opensImport.MatchString(block.Code) {
			own := newRootOfBlocks(t)
			faults += own.validateRoot(own.writeModule(".", block))
			continue
		}
		name := fmt.Sprint("block", i)
		code := common.writeModule(name, block)
		arguments := []string{fmt.Sprintf(`source = "./%s"`, name)}
		for _, variable := range namesIn(code, `(?m)^variable "(\w+)"`) {
			arguments = append(arguments, variable+" = var.unknown")
		}
		calls += HCL(fmt.Sprintf("module %q", name), arguments...)
		used += code
	}
	common.WriteFile("main.tf", calls+HCL(`variable "unknown"`)+requiredProviders(""))
	return placeInBlock.ReplaceAllStringFunc(faults+common.validateRoot(used), func(place string) string {
		return strings.ReplaceAll(placeInBlock.ReplaceAllString(place, "$1:$2"), "+", "/")
	})
}

func newRootOfBlocks(t *testing.T) *scene {
	s := sceneOn(t, "terraform", shared)
	s.needs("1.11")
	Must(t, os.Remove(filepath.Join(s.Dir, "provider.tf")))
	Must(t, os.Remove(filepath.Join(s.Dir, "requirement.tf")))
	Must(t, os.CopyFS(s.Dir, os.DirFS("testdata/pages/files")))
	return s
}

// writeModule writes a block and its context into a folder, and returns the code of both.
// The block's file is named after its page, and has the page's line numbers.
func (s *scene) writeModule(dir string, block pages.Block) string {
	if dir != "." { // for paths that start with path.module
		Must(s.T, os.CopyFS(filepath.Join(s.Dir, dir), os.DirFS("testdata/pages/files")))
	}
	code := cloudResources.ReplaceAllString(block.Code, "var.cloud_resource")
	context := contextOf(code, ReadFile(s.T, "testdata/pages/given.tf"))
	file := strings.ReplaceAll(block.Page, "/", "+") + ".tf"
	Must(s.T, s.Write(path.Join(dir, file), strings.Repeat("\n", block.Line-1)+code))
	Must(s.T, s.Write(path.Join(dir, "context.tf"), context))
	return code + context
}

// givenResource matches a resource or a data source of given.tf.
var givenResource = regexp.MustCompile(`(?ms)^((?:resource|data) "(\w+)" "(\w+)") \{$.*?^\}\n`)

// contextOf declares what the code refers to and does not declare itself.
func contextOf(code, given string) string {
	// Terraform does not validate the block of a provider that nothing uses.
	context := HCL(`data "kubeyaml_cluster" "uses_the_provider"`)
	for _, match := range givenResource.FindAllStringSubmatch(given, -1) {
		header, reference := match[1], regexp.MustCompile(`\b`+match[2]+`\.`+match[3]+`\b`)
		if reference.MatchString(code) && !strings.Contains(code, header) {
			context += match[0]
		}
	}
	for _, name := range namesIn(code+context, `\bvar\.(\w+)`) {
		if header := fmt.Sprintf("variable %q", name); !strings.Contains(code, header) {
			context += HCL(header)
		}
	}
	if !strings.Contains(code, "required_providers") {
		context += requiredProviders(code + context)
	}
	return context
}

// namesIn returns the different texts that a pattern's group matches.
func namesIn(code, pattern string) []string {
	var names []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(code, -1) {
		names = append(names, match[1])
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// pinnedProvidersIn returns the local names of those that the code configures, requires or has a resource of.
func pinnedProvidersIn(code string) []string {
	names := namesIn(code, `(?m)(?:^(?:resource|data|ephemeral|provider) "|source *= "[\w./]+/)([a-z]+)`)
	return slices.DeleteFunc(names, func(name string) bool { return pinnedProviders[name] == "" })
}

func requiredProviders(code string) string {
	entries := []string{`kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }`}
	for _, name := range pinnedProvidersIn(code) {
		entries = append(entries, fmt.Sprintf("%s = { source = %q }", name, pinnedProviders[name]))
	}
	return HCL("terraform", HCL("required_providers", entries...))
}

// validateRoot installs the providers that the code uses, and returns what Terraform says if it is not valid.
func (s *scene) validateRoot(code string) string {
	for _, name := range pinnedProvidersIn(code) {
		Must(s.T, s.Offer(pinnedProviders[name]))
	}
	if err := s.Init(s.T.Context(), providerDir); err != nil {
		return listedModule.ReplaceAllString(err.Error(), "")
	}
	if out, err := s.Try("validate"); err != nil {
		return fmt.Sprintf("validate: %v\n%s", err, out.Text)
	}
	return ""
}
