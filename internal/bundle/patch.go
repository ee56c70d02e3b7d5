package bundle

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

var badPatch = report.Topic{Summary: "Invalid patch"}

// Patch is a patch block.
type Patch struct {
	Target ident.Pattern
	Body   string
}

type parsedPatch struct {
	Patch
	index      int
	merge      map[string]any // set for a merge patch
	operations []any          // set for a JSON Patch
}

// argument points at the target, because the body is sensitive.
func (p parsedPatch) argument() report.Argument {
	return report.Argument{Name: "patch", Block: p.index, Field: "target"}
}

func parsePatches(patches []Patch) ([]parsedPatch, error) {
	var errs []error
	parsed := make([]parsedPatch, len(patches))
	for i, patch := range patches {
		value, err := yamlsplit.Value(patch.Body)
		parsed[i] = parsedPatch{patch, i, fieldpath.Map(value), fieldpath.List(value)}
		if err == nil && parsed[i].merge == nil && parsed[i].operations == nil {
			err = errors.New("it must be a mapping (a merge patch) or a sequence (a JSON Patch)")
		}
		if err != nil {
			problem := badPatch.Errorf("the body of patch %d (target %q): %w", i+1, patch.Target, err)
			errs = append(errs, problem.At(parsed[i].argument()))
		}
	}
	return parsed, errors.Join(errs...)
}

func (p parsedPatch) applyTo(d *draft) error {
	if d.budget.exceeded.Load() {
		return errAlreadyRefused
	}
	before := d.Content
	switch err := p.change(d); {
	case err != nil:
		return err
	case len(d.Content) == 0:
		return errors.New("it deletes the whole object; to leave that out, name it in exclude")
	case d.Key.GroupKind() == kinds.Secret:
		d.Content = p.withDataInForce(before, d.Content)
	}
	return nil
}

// withDataInForce removes a Secret's stringData where that would overrule the patch's data.
func (p parsedPatch) withDataInForce(before, after map[string]any) map[string]any {
	for key, text := range fieldpath.Map(before, "stringData") {
		_, named := fieldpath.Map(p.merge, "data")[key]
		patched := named || fieldpath.Text(before, "data", key) != fieldpath.Text(after, "data", key)
		if patched && reflect.DeepEqual(text, fieldpath.Get(after, "stringData", key)) {
			after = fieldpath.Path{}.Field("stringData").Field(key).Without(after)
		}
	}
	return after
}

func (p parsedPatch) change(d *draft) error {
	if p.merge == nil {
		return p.applyOperations(d)
	}
	if err := p.applyMerge(d); err != nil {
		return err
	}
	return d.checkLimits()
}

func (p parsedPatch) applyMerge(d *draft) (err error) {
	if !kinds.BuiltIn(d.Key.Group) {
		d.Content, err = viaJSON(d.Content, func(document []byte) ([]byte, error) {
			patch, err := json.Marshal(p.merge)
			if err != nil {
				return nil, err
			}
			return jsonpatch.MergePatch(document, patch)
		})
		return err
	}

	// Of repeated entries the library would patch the first, and the last is the one that counts.
	if content, warnings, err := diff.Normalize(d.Content); err == nil && len(warnings) > 0 {
		d.Content, d.warnings = content, append(d.warnings, warnings...)
	}
	patched, err := strategicMerge(d.Content, p.merge)
	if err != nil {
		return explainMerge(err)
	}
	d.Content = patched
	return nil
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

func (p parsedPatch) applyOperations(d *draft) error {
	for i, operation := range p.operations {
		encoded, err := json.Marshal([]any{operation})
		if err != nil {
			return err
		}
		patch, err := jsonpatch.DecodePatch(encoded)
		if err != nil { // the library's message holds the value
			return fmt.Errorf("operation %d is no JSON Patch operation; "+
				"it needs an op, a path and, for add, replace and test, a value", i+1)
		}
		op, path := fieldpath.Text(operation, "op"), fieldpath.Text(operation, "path")
		if d.Content, err = viaJSON(d.Content, patch.Apply); err != nil {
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
