package plan

import (
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const (
	shelf     = "Shelf.example.com/prod/top"
	shelfCRD  = "CustomResourceDefinition.apiextensions.k8s.io/shelfs.example.com"
	shelfBody = "{apiVersion: example.com/v1, kind: Shelf, metadata: {name: top, namespace: prod}, " +
		"spec: {size: 1, note: null, keys: {hunter2: a}, rows: [{label: a}, {label: b}]}}"

	sizeField = "size: {type: integer}, "
	keysField = "keys: {type: object, additionalProperties: {type: string}}, "
	rowsField = "rows: {type: array, items: {type: object, properties: {label: {type: string}}}}, "
	allFields = sizeField + keysField + rowsField
)

func checkedAgainst(stamp string) fact { return func(o *Object, _ *Run) { o.Recorded.Schema = stamp } }

func schemaIs(s KindSchema) fact { return func(o *Object, _ *Run) { o.Schema = s } }

// shelvesKeep is a new schema with some fields in the document's version, and some in the one that is stored.
func shelvesKeep(t *testing.T, served, stored, conversion string) fact {
	t.Helper()
	const version = "{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: " +
		"{type: object, properties: {spec: {type: object, properties: {%s}}}}}}"
	crd := parse(t, fmt.Sprintf("{spec: {conversion: {strategy: %s}, versions: [%s, %s]}}",
		conversion, fmt.Sprintf(version, "v1", false, served), fmt.Sprintf(version, "v2", true, stored)))
	return schemaIs(KindSchema{Stamp: "new", Definition: new(openapi.Define(crd))})
}

func TestRefreshFindsFieldsThatACRDDrops(t *testing.T) {
	keeps := func(fields string) fact { return shelvesKeep(t, fields, fields, "None") }
	field := func(path string) input.Fields { return input.Fields{{Target: patterns("*")[0], Paths: []string{path}}} }
	masks := func(_ *Object, run *Run) { run.Prior.Config.Sensitive = field("spec.keys") }
	ignores := func(_ *Object, run *Run) { run.Prior.Config.Ignored = field("spec.size") }
	const warned = "outdated; A CRD does not keep fields that the body declares: ...top (yaml_body...): "
	erased := map[string]any{"spec": map[string]any{}}
	for _, c := range []struct {
		crd   string
		facts facts
		want  string // the stamp that is recorded, any drift, and any warning
	}{
		{"is as it was", facts{schemaIs(KindSchema{Stamp: "old"})}, "old"},
		{"is not known", nil, "old"},
		{"has changed, and may have erased a value", facts{keeps(allFields)}, "new, changed"},
		{"keeps a field again", facts{keeps(allFields), checkedAgainst(outdatedSchema)}, "new, changed"},
		{"is new to the state", facts{keeps(allFields), checkedAgainst("")}, "new"},
		{"drops a field", facts{keeps(keysField + rowsField)}, warned + "shelfs.example.com drops spec.size"},
		{"drops two", facts{keeps(rowsField), checkedAgainst("")}, warned + "... drops spec.keys, spec.size"},
		{"still drops one", facts{keeps(keysField + rowsField), checkedAgainst(outdatedSchema)}, warned + "..."},
		{
			"drops a field of each element",
			facts{keeps(sizeField + keysField + "rows: {type: array, items: {type: object}}")},
			warned + "shelfs.example.com drops spec.rows[*].label",
		},
		{
			"drops a masked key",
			facts{keeps(sizeField + rowsField + "keys: {type: object}"), masks}, warned + "... drops spec.keys[*]",
		},
		{"does not store one", facts{shelvesKeep(t, allFields, keysField+rowsField, "None")}, warned + "...spec.size"},
		{"stores it by a webhook", facts{shelvesKeep(t, allFields, "", "Webhook")}, "new, changed"},
		{"drops an ignored field", facts{keeps(keysField + rowsField), ignores, checkedAgainst("")}, "new"},
		{"is of a write-only object", facts{keeps(""), writeOnly}, "old"},
		{"is of an object that is to be pruned", facts{keeps(""), stores(storedBody)}, "old"},
		{"cannot be read", facts{schemaIs(KindSchema{Err: errDenied})}, "old; Objects were not checked ...denied"},
	} {
		run, objects := scenario(object(shelf, removed, stores(shelfBody), checkedAgainst("old"), both(c.facts...)))
		run.Purpose, run.Prior.Inventory.Entries = Refreshing, []inventory.Entry{*objects[0].Recorded}
		p := makeWith(run, objects, Evidence{Comparisons: about(shelf, Comparison{Live: erased, Projected: erased})})
		entry := NextState(p, nil, nil, false).Inventory.Entries[0]
		got := entry.Schema
		if entry.Drift != inventory.NoDrift {
			got += ", " + string(entry.Drift)
		}
		if warnings := p.Problems(Warning, Warning); len(warnings) > 0 {
			got += "; " + withSummaries(warnings...)
		}
		expect(t, "a CRD that "+c.crd, got, c.want)
	}
}

func TestApplyRecordsTheSchemaThatAnObjectFits(t *testing.T) {
	allowsLoss := func(_ *Object, run *Run) { run.Config.AllowFieldLoss = patterns("*") }
	for _, c := range []struct {
		object                 string
		recorded               string
		isWritten, isCRDsWrite bool
		facts                  facts
		want                   string
	}{
		{object: "is written", isWritten: true, want: "seen"},
		{object: "is left alone", want: ""},
		{object: "is written, and lacked a field", recorded: outdatedSchema, isWritten: true, want: outdatedSchema},
		{object: "is written after its CRD", isWritten: true, isCRDsWrite: true, want: "upgraded"},
		{object: "has its CRD upgraded", recorded: "seen", isCRDsWrite: true, want: "upgraded"},
		{object: "has its CRD repaired", recorded: outdatedSchema, isCRDsWrite: true, want: outdatedSchema},
		{object: "may lose fields", recorded: "seen", isCRDsWrite: true, facts: facts{allowsLoss}, want: "seen"},
	} {
		p := decide(
			object(shelfCRD, installed),
			object(shelf, installed, checkedAgainst(c.recorded), schemaIs(KindSchema{Stamp: "seen"}), both(c.facts...)),
		)
		p.Declared[1].DefinedBy = &input.Object{Key: key(shelfCRD)}
		all := replay(p, nil)
		all[0].wasWritten, all[1].wasWritten = c.isCRDsWrite, c.isWritten
		recordSchemas(p, all)
		want := c.want
		if want == "upgraded" {
			want = SchemaStamp(all[0].live.Meta)
		}
		expect(t, "an object that "+c.object, all[1].entry.Schema, want)
	}
}
