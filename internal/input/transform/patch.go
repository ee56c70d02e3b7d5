package transform

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Patch is a patch or a pod_patch block.
type Patch struct {
	Target   ident.Pattern
	Body     string
	Optional bool
}

// Equal reports whether two blocks make the same change.
func (p Patch) Equal(other Patch) bool { return p.Target.Equal(other.Target) && p.Body == other.Body }

// The two forms of a patch block's body.
type (
	mergePatch map[string]any
	jsonPatch  []any
)

func parsePatch(body any) (func(*Document) error, error) {
	switch value := body.(type) {
	case map[string]any:
		return mergePatch(value).applyTo, nil
	case []any:
		return jsonPatch(value).applyTo, nil
	default:
		return nil, errors.New("it must be a mapping (a merge patch) or a sequence (a JSON Patch)")
	}
}

// withDataInForce removes a Secret's stringData where that would overrule the data that a block has changed or named.
func withDataInForce(before, after map[string]any, named ...string) map[string]any {
	for key, text := range fieldpath.Map(before, "stringData") {
		isChanged := fieldpath.Text(before, "data", key) != fieldpath.Text(after, "data", key)
		isOverruling := reflect.DeepEqual(text, fieldpath.Get(after, "stringData", key))
		if (isChanged || slices.Contains(named, key)) && isOverruling {
			after = fieldpath.Path{}.Field("stringData").Field(key).Without(after)
		}
	}
	return after
}

func (p mergePatch) applyTo(d *Document) error {
	before := d.Content
	if err := p.merge(d); err != nil {
		return err
	}
	if d.kind == kinds.Secret {
		d.Content = withDataInForce(before, d.Content, slices.Collect(maps.Keys(fieldpath.Map(p["data"])))...)
	}
	return d.checkLimits()
}

func (p mergePatch) merge(d *Document) (err error) {
	if !kinds.BuiltIn(d.kind.Group) {
		d.Content, err = viaJSON(d.Content, func(document []byte) ([]byte, error) {
			patch, _ := json.Marshal(p) // yamlsplit reads only what JSON can hold
			return jsonpatch.MergePatch(document, patch)
		})
		return err
	}

	d.mergeRepeatedEntries()
	patched, err := strategicMerge(d.Content, p)
	if err != nil {
		return explainMerge(err)
	}
	d.Content = patched
	return nil
}

// mergeRepeatedEntries must precede a change that picks list entries by name. The library would patch the first of
// two repeated entries, but Kubernetes uses the last.
func (d *Document) mergeRepeatedEntries() {
	if content, warnings, err := diff.Normalize(d.Content); err == nil && len(warnings) > 0 {
		d.Content, d.Warnings = content, append(d.Warnings, warnings...)
	}
}

var missingMergeKey = regexp.MustCompile(`does not contain declared merge key: (\w+)$`)

// explainMerge replaces the library's messages, which print both sides' values.
func explainMerge(err error) error {
	if key := missingMergeKey.FindStringSubmatch(err.Error()); key != nil {
		return fmt.Errorf("an entry of a list lacks %q, by which that list is merged; add it", key[1])
	}
	return errors.New("it does not fit the object's kind as a strategic merge patch; " +
		"check its field names, nesting and $patch directives")
}

func (p jsonPatch) applyTo(d *Document) error {
	for i, operation := range p {
		encoded, _ := json.Marshal([]any{operation}) // yamlsplit reads only what JSON can hold
		patch, err := jsonpatch.DecodePatch(encoded)
		if err != nil { // the library's message holds the value
			return fmt.Errorf("operation %d is no JSON Patch operation; "+
				"it needs an op, a path and, for add, replace and test, a value", i+1)
		}
		op, path := fieldpath.Text(operation, "op"), fieldpath.Text(operation, "path")
		d.Content, err = viaJSON(d.Content, patch.Apply)
		if err != nil {
			return fmt.Errorf("operation %d (%s %s) failed: %s", i+1, op, path, explainOperation(err))
		}
		if err := d.checkLimits(); err != nil {
			return fmt.Errorf("operation %d (%s %s): %w", i+1, op, path, err)
		}
	}
	return nil
}

func explainOperation(err error) string {
	switch {
	case errors.Is(err, errNotAnObject):
		return err.Error()
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return "the object has another value there"
	default:
		return "the object has no such place; a path reads /spec/containers/0/image, with ~1 for a / in a name"
	}
}

var errNotAnObject = errors.New("the result is not an object")

func viaJSON(object map[string]any, change func([]byte) ([]byte, error)) (map[string]any, error) {
	document, err := json.Marshal(object)
	if err == nil {
		document, err = change(document)
	}
	if err != nil {
		return nil, err
	}
	var changed map[string]any
	if json.Unmarshal(document, &changed) != nil {
		return nil, errNotAnObject
	}
	return changed, nil
}
