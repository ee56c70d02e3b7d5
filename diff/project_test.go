package diff

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/jsongen"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// managed adds managedFields: pairs of a manager and its fieldsV1. "us" applies, and the others update.
func managed(t *testing.T, object string, pairs ...string) map[string]any {
	t.Helper()
	var entries []any
	for pair := range slices.Chunk(pairs, 2) {
		operation := map[bool]string{true: "Apply", false: "Update"}[pair[0] == "us"]
		entry := map[string]any{"manager": pair[0], "operation": operation, "fieldsV1": parse(t, pair[1])}
		entries = append(entries, entry)
	}
	return fieldpath.With(parse(t, object), entries, "metadata", "managedFields")
}

func TestProjectMatchesPortsByTheirDefaultedKeys(t *testing.T) {
	const fields = `{"f:ports": {'k:{"port":53,"protocol":"TCP"}': {"f:name": {}}, ` +
		`'k:{"port":53,"protocol":"UDP"}': {"f:name": {}}}}`
	declared := parse(t, "ports: [{port: 53, name: tcp}, {port: 53, protocol: UDP, name: udp}]")
	object := func(name string) string {
		return "ports: [{port: 53, protocol: TCP, name: " + name + "}, " +
			"{port: 53, protocol: UDP, name: udp}, {port: 80, protocol: TCP}]"
	}
	want := parse(t, "ports: [{port: 53, name: edited}, {port: 53, protocol: UDP, name: udp}]")
	live := managed(t, object("edited"), "them", fields)
	for _, dryRun := range []map[string]any{managed(t, object("tcp"), "us", fields), nil} {
		if got := Project(declared, live, dryRun, "us"); !reflect.DeepEqual(got, want) {
			t.Errorf("got %s", fieldpath.JSON(got))
		}
	}
}

// The properties stand a plain merge in for the server; the end-to-end tests use a real one.
func TestProjectShowsDeclaredDifferencesAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		notNull := jsongen.Value(2).Filter(func(v any) bool { return v != nil })
		spec := rapid.MapOfN(jsongen.Name, notNull, 1, 4).Draw(t, "spec")
		declared := map[string]any{"spec": spec}
		stored := fieldpath.With(declared, jsongen.Value(2).Draw(t, "default"), "spec", "defaulted")
		stamped := fieldpath.With(stored, jsongen.Value(2).Draw(t, "stamp"), "spec", "defaulted")
		if got := Project(declared, stored, stamped, "us"); !reflect.DeepEqual(got, declared) {
			t.Fatalf("an undeclared field is drift: %s", fieldpath.JSON(got))
		}

		name := rapid.SampledFrom(slices.Sorted(maps.Keys(spec))).Draw(t, "name")
		live := fieldpath.With(stored, "edited", "spec", name)
		for _, dryRun := range []map[string]any{stored, nil} {
			got := Project(declared, live, dryRun, "us")
			if !reflect.DeepEqual(got, fieldpath.With(declared, "edited", "spec", name)) {
				t.Fatalf("got %s", fieldpath.JSON(got))
			}
		}
	})
}

func TestSpareLeavesOutOnlyWhatIsSafeToLeaveOut(t *testing.T) {
	const whole = `{"f:spec": {"f:n": {}}}`
	for name, c := range map[string]struct {
		path, declared string
		live           map[string]any
		want           string
	}{
		"taken by another": {
			"spec.n",
			"spec: {'n': 1}",
			managed(t, "spec: {'n': 5}", "them", whole),
			"spec: {}",
		},
		"still ours": {
			"spec.n",
			"spec: {'n': 1}",
			managed(t, "spec: {'n': 2}", "us", whole),
			"spec: {'n': 2}",
		},
		"ours and undeclared": {
			"spec.n",
			"spec: {}",
			managed(t, "spec: {'n': 2}", "us", whole),
			"spec: {'n': 2}",
		},
		"removed by another": {
			"spec.n",
			"spec: {'n': 1}",
			managed(t, "spec: {}"),
			"spec: {}",
		},
		"inside an atomic map": {
			"spec.n.a",
			"spec: {'n': {b: 2}}",
			managed(t, "spec: {'n': {a: 9, b: 1}}", "them", whole),
			"spec: {'n': {a: 9, b: 2}}",
		},
		"in a new element": {
			"spec.n[*].v",
			"spec: {'n': [{name: a, v: 1}, {name: b, v: 1}]}",
			managed(t, "spec: {'n': [{name: b, v: 9}]}", "them", whole),
			"spec: {'n': [{name: a, v: 1}, {name: b, v: 9}]}",
		},
		"an injected element": {
			"spec.n[name=x]",
			"spec: {'n': [{name: a}]}",
			managed(t, "spec: {'n': [{name: a}, {name: x}]}", "them", whole),
			"spec: {'n': [{name: a}, {name: x}]}",
		},
	} {
		got := view(t, nil, []string{c.path}).Spare(parse(t, c.declared), c.live, "us")
		if !reflect.DeepEqual(got, parse(t, c.want)) {
			t.Errorf("%s: got %s", name, fieldpath.JSON(got))
		}
	}
}
