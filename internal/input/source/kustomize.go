package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// building serialises the builds, because the library keeps a kustomization's OpenAPI schema in a global.
var building sync.Mutex

// kustomize returns what `kustomize build` prints for a folder.
func kustomize(folder string) (string, error) {
	building.Lock()
	defer building.Unlock()

	root, err := filepath.Abs(folder) // the library would clone a relative path that starts with github.com/
	if err != nil {
		return "", err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the CLI has it
	disk := &watchedDisk{FileSystem: filesys.MakeFsOnDisk()}
	objects, err := krusty.MakeKustomizer(options).Run(disk, root)
	var text []byte
	if err == nil {
		text, err = objects.AsYaml()
	}
	if err != nil {
		err = disk.explain(err, filepath.ToSlash(folder))
	}
	return string(text), cmp.Or(disk.refusal, err)
}

// watchedDisk sees each file before the library acts on it. The library has no option to forbid remote bases.
type watchedDisk struct {
	filesys.FileSystem
	read  []archive.File
	bytes int64
	// refusal is kept here, because the library drops some errors and rewords the others.
	refusal error
}

func (d *watchedDisk) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	name := relativeName(path)
	d.bytes += info.Size()
	if d.bytes > yamltext.MaxBytes {
		d.refusal = cmp.Or(d.refusal, tooLarge(name))
		return nil, d.refusal
	}
	text, err := d.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := archive.File{Name: name, Text: string(text)}
	d.read = append(d.read, file)
	d.refusal = cmp.Or(d.refusal, checkIsSelfContained(file))
	if d.refusal != nil {
		return nil, d.refusal
	}
	return text, nil
}

// relativeName returns a path as seen from the working directory, like the paths of source blocks.
func relativeName(path string) string {
	if relative, err := filepath.Rel(workingDirectory(), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// workingDirectory returns it as the library spells it, without symbolic links.
func workingDirectory() string {
	directory, _ := os.Getwd()
	directory, _ = filepath.EvalSymlinks(directory)
	return directory
}

// quotations are the places at which the library's errors quote their input, each with what is shown instead.
// They go by the library's wording, since it may have encoded, split or cleaned a value before it quotes that.
var quotations = []struct {
	place   *regexp.Regexp
	instead string
}{
	// A patch's whole configuration precedes the cause of an error in it.
	{regexp.MustCompile(`(?s)trouble configuring builtin PatchTransformer with config: .*\n\x60: `), ""},
	{regexp.MustCompile(`(?s)loading KV pairs: literal sources.*`), "a generator's literals must each be key=value"},
	{
		regexp.MustCompile(`(?s)loading KV pairs: .*`),
		"a generator cannot read one of its files or envs. Each must name a file in the kustomization's folder, " +
			"an env file must be UTF-8, and key=value belongs under literals",
	},
	// Inline YAML that does not parse is taken for a path.
	{regexp.MustCompile(`(?s)(resources from )'[^']*: .*`), "$1..."},
	// These words introduce a single value.
	{regexp.MustCompile(`(?s)(for value |value='|not a string: |unknown patch strategy |unknown anchor ).*`), "$1..."},
	// These marks start a document, a patch or the bytes of a line.
	{regexp.MustCompile(`(?s)(\bmap\[|&?\{|\[?patch: "|\[\d+ |\n|\\n|\x60).*`), "..."},
}

// explain turns the library's error into one that has no secret and, for a YAML error, the file's own line.
func (d *watchedDisk) explain(err error, folder string) error {
	message := err.Error()
	if len(d.read) > 0 && strings.Contains(message, "yaml: ") {
		last := d.read[len(d.read)-1]
		if problem := syntaxError(last.Text); problem != nil {
			return fmt.Errorf("%s line %d: %s", last.Name, problem.Line, problem.Message)
		}
	}
	if strings.Contains(message, "external plugins disabled") {
		return fmt.Errorf("%s: its kustomization uses a plugin, and kubeyaml runs no other program. %s",
			folder, renderItFirst)
	}
	message = strings.ReplaceAll(message, workingDirectory()+string(filepath.Separator), "")
	for _, quotation := range quotations {
		message = quotation.place.ReplaceAllString(message, quotation.instead)
	}
	return fmt.Errorf("%s: kustomize cannot build it: %s%s    What may be a secret is left out here. "+
		"For the whole message, run kustomize build %[1]s", folder, message, report.Break)
}

// syntaxError returns the first document of a text that is not YAML, or nil. It need not be an object.
func syntaxError(text string) *yamlsplit.Problem {
	for _, chunk := range yamltext.Chunks(yamltext.Clean(text)) {
		_, err := yamlsplit.Value(strings.Repeat("\n", chunk.FirstLine-1) + chunk.Text)
		if problem, is := errors.AsType[*yamlsplit.Problem](err); is {
			return problem
		}
	}
	return nil
}
