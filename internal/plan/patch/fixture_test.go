package patch

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// us is the field manager of the patch under test.
const us = "kubeyaml-patch/v1/p"

// owned describes a live object: the fields that each manager has applied, as YAML. Those of "" have no owner.
type owned map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (o owned) live(t *testing.T, kind string) map[string]any {
	live := unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
	var entries []entry
	for _, manager := range slices.Sorted(maps.Keys(o)) {
		var fields map[string]any
		must(t, yaml.Unmarshal([]byte(o[manager]), &fields))
		set := fieldset.OfDocument(fields, fieldset.Set{})
		for _, place := range set.Members() {
			live.Object = place.With(live.Object, place.Value(fields))
		}
		if manager != "" {
			entries = append(entries, entry{Manager: manager, Operation: "Apply", FieldsV1: set.FieldsV1()})
		}
	}
	live.SetName("x")
	live.SetNamespace("default")
	live.SetUID("first")
	live.SetManagedFields(entries)
	return live.Object
}

func everywhere(t *testing.T, paths ...string) input.Fields {
	if len(paths) == 0 {
		return nil
	}
	all, err := ident.ParsePattern("*")
	must(t, err)
	return input.Fields{{Target: all, Paths: paths}}
}

func configOf(t *testing.T, kind, fields string, remove ...string) Config {
	body := "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: x}\n" + fields
	return Config{
		Name: "p", ForceConflicts: true, Remove: everywhere(t, remove...),
		Source: input.Source{Body: &body, Namespace: "default"},
	}
}

func targetOf(t *testing.T, config Config, recorded Object, live owned) Target {
	b, err := config.Build()
	must(t, err)
	target := config.Targets(b.Objects, Record{}, nil)[0]
	target.Recorded, target.Live = recorded, live.live(t, target.Key().Kind)
	return target
}

func linesOf(problems ...[]*report.Problem) string {
	var lines []string
	for _, problem := range slices.Concat(problems...) {
		lines = append(lines, problem.Summary+": "+problem.Error())
	}
	return strings.Join(lines, "\n")
}

func said(d Decision) string { return linesOf(d.Refusals, d.Describe(), d.Warnings) }

func jsonOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// expectText requires a phrase, or no text at all if that is empty.
func expectText(t *testing.T, got, phrase string) {
	t.Helper()
	if !strings.Contains(got, phrase) || (phrase == "" && got != "") {
		t.Errorf("want %q in:\n%s", phrase, got)
	}
}

func expectEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
