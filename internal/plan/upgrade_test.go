package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// In these tables a CRD is written as its versions, and a version as the schema of its spec.

const (
	storeCRD = "CustomResourceDefinition.apiextensions.k8s.io/stores.example.com"
	ownStore = "Store.example.com/prod/orders"

	sizeAndBackup = "properties: {size: {type: string}, backup: {type: string}}"
	sizeOnly      = "properties: {size: {type: string}}"
	anyFields     = "x-kubernetes-preserve-unknown-fields: true"
	byWebhook     = "conversion: {strategy: Webhook}"
	withBackup    = "spec: {size: s, backup: nightly}"
)

func fromYAML(text string) (object map[string]any) {
	data, err := yaml.YAMLToJSONStrict([]byte("{" + text + "}"))
	if err = cmp.Or(err, kjson.Unmarshal(data, &object)); err != nil {
		panic(fmt.Sprint(text, err))
	}
	return object
}

// versionOf takes a name, followed by "stored" or "unserved" where those hold.
func versionOf(name, spec string) string {
	return fmt.Sprintf("{name: %s, storage: %t, served: %t, schema: {openAPIV3Schema: {type: object, properties: "+
		"{spec: {type: object, %s}, status: {type: object, %[4]s}}}}}",
		strings.Fields(name)[0], strings.Contains(name, "stored"), !strings.Contains(name, "unserved"), spec)
}

func versions(namesAndSpecs ...string) string {
	var all []string
	for pair := range slices.Chunk(namesAndSpecs, 2) {
		all = append(all, versionOf(pair[0], pair[1]))
	}
	return "versions: [" + strings.Join(all, ", ") + "]"
}

func only(spec string) string { return versions("v1 stored", spec) }

// field is a CRD whose spec has the one field f.
func field(schema string) string { return only("properties: {f: {" + schema + "}}") }

func storeDefinition(spec string, stored ...string) map[string]any {
	return fromYAML("spec: {group: example.com, scope: Namespaced, names: {kind: Store, plural: stores}, " +
		spec + "}, status: {acceptedNames: {kind: Store}, conditions: [{type: Established, status: 'True'}], " +
		"storedVersions: [" + strings.Join(stored, ", ") + "]}")
}

func store(text string) map[string]any {
	object := fromYAML("apiVersion: example.com/v1, kind: Store, " + text)
	object = fieldpath.With(object, "orders", "metadata", "name")
	return fieldpath.With(object, "prod", "metadata", "namespace")
}

// writtenBy takes triples of a manager, its operation, and what it owns of spec.
func writtenBy(entries ...string) string {
	var all []string
	for e := range slices.Chunk(entries, 3) {
		const entry = "{manager: %s, operation: %s, apiVersion: example.com/v1, fieldsV1: {'f:spec': {%s}}}"
		all = append(all, fmt.Sprintf(entry, e[0], e[1], e[2]))
	}
	return ", metadata: {managedFields: [" + strings.Join(all, ", ") + "]}"
}

func declares(content map[string]any) fact {
	return func(o *Object, _ *Run) { o.Desired.Content = content }
}

func declaredBefore(content map[string]any) fact {
	return func(o *Object, run *Run) { run.Previous[o.ID].Content = content }
}

func ignoring(path string) fact {
	return func(o *Object, _ *Run) { o.Desired.Ignored = []fieldpath.Path{fieldpath.MustParse(path)} }
}

func masking(path string) fact {
	return func(_ *Object, run *Run) {
		run.Config.Sensitive = input.Fields{{Target: patterns("Store/*")[0], Paths: []string{path}}}
	}
}

func allowingLoss(pattern string) fact {
	return func(_ *Object, run *Run) { run.Config.AllowFieldLoss = patterns(pattern) }
}

func inV2(o *Object, _ *Run)          { o.Desired.Version = "v2" }
func unvalidated(_ *Object, run *Run) { run.Config.Validate = false }

// findings writes a change's refusals and warnings by the names of their topics.
func findings(c Change) string {
	names := map[string]string{
		ErasesFields.Summary: "refused", MayEraseFields.Summary: "refused unseen", AllowedLoss.Summary: "allowed",
		MinorLoss.Summary: "minor", RejectsObjects.Summary: "rejected", UncheckedUpgrade.Summary: "unchecked",
		Misfit.Summary: "misfit", PossibleMisfit.Summary: "possible", PrunedFields.Summary: "pruned",
	}
	var lines []string
	for _, problem := range c.Findings {
		text := strings.TrimLeft(strings.TrimPrefix(problem.Error(), c.String()), ": ")
		text = strings.TrimSuffix(strings.TrimPrefix(text, "drops "), ": Store/prod/orders")
		lines = append(lines, cmp.Or(names[problem.Summary], problem.Summary)+": "+text)
	}
	return strings.Join(lines, " | ")
}

type upgradeCase struct {
	name, before, after, object, want string
	stored                            []string
	crd, own                          facts
	listErr                           error
}

func (tc upgradeCase) judge(objects ...map[string]any) Change {
	before, after := storeDefinition(tc.before, tc.stored...), storeDefinition(tc.after)
	all := []described{object(storeCRD, installed, declares(after), both(tc.crd...))}
	if tc.own != nil {
		all = append(all, object(ownStore, tc.own...))
	}
	upgrade := decide(all...).NewUpgrade(before, after)
	if upgrade != nil {
		for _, version := range upgrade.VersionsToList() {
			for _, o := range objects {
				upgrade.Visit(version, o)
			}
			if tc.listErr != nil {
				upgrade.NotListed(version, tc.listErr)
			}
		}
	}
	return given(Evidence{Upgrades: about(storeCRD, upgrade)}, all...).Declared[0]
}

func runUpgrades(t *testing.T, cases []upgradeCase) {
	t.Helper()
	for _, tc := range cases {
		var objects []map[string]any
		if tc.object != "" {
			objects = append(objects, store(tc.object))
		}
		c := tc.judge(objects...)
		expect(t, tc.name, findings(c), tc.want)
		if isRefused := c.Action == Refuse; isRefused != strings.HasPrefix(tc.want, "refused") {
			t.Errorf("%s: the action is %s", tc.name, c.Action)
		}
	}
}

func TestEveryWayInWhichASchemaDropsAValue(t *testing.T) {
	const (
		both     = "type: object, " + sizeAndBackup
		one      = "type: object, " + sizeOnly
		value    = "{size: s, backup: b}"
		texts    = "type: object, additionalProperties: {type: string}"
		embedded = "x-kubernetes-embedded-resource: true, "
		pod      = "{apiVersion: v1, kind: Pod, size: s, metadata: {name: p, extra: x}}"
	)
	var cases []upgradeCase
	for _, row := range [][5]string{
		{"a nested property", both, one, value, "refused: spec.f.backup"},
		{"a property that is not set", both, one, "{size: s}", ""},
		{"a new property", one, both, "{size: s}", ""},
		{"in list items", "type: array, items: {" + both + "}", "type: array, items: {" + one + "}",
			"[{size: s}, " + value + ", " + value + "]", "refused: spec.f[*].backup"},
		{"in a map's values", "type: object, additionalProperties: {" + both + "}",
			"type: object, additionalProperties: {" + one + "}", "{a.b: " + value + "}",
			`refused: spec.f["a.b"].backup`},
		{"unknown fields no longer kept", "type: object, " + anyFields, one, value, "refused: spec.f.backup"},
		{"unknown fields now kept", both, "type: object, " + anyFields, value, ""},
		{"an unknown field gets a schema", anyFields, anyFields + ", properties: {g: {" + one + "}}",
			"{g: " + value + "}", "refused: spec.f.g.backup"},
		{"no longer embedded", embedded + one, one, "{apiVersion: v1, kind: Pod, metadata: {name: p}}",
			"refused: spec.f.apiVersion | refused: spec.f.kind | refused: spec.f.metadata"},
		{"newly embedded", anyFields, embedded + anyFields, pod, "refused: spec.f.metadata.extra"},
		{"a map gets fixed properties", texts, one, value, "refused: spec.f.backup"},
		{"fixed properties become a map", both, texts, value, ""},
		{"an object becomes a string", one, "type: string", "{size: s}",
			"refused: spec.f.size | rejected: spec.f must be of type string"},
		{"a list becomes an object", "type: array, items: {" + one + "}", one, "[{size: s}]",
			"refused: spec.f[*].size | rejected: spec.f must be of type object"},
		{"a number becomes a string", "type: integer", "type: string", "1", "rejected: spec.f must be of type string"},
		{"no longer nullable", "type: string, nullable: true", "type: string", "null", "refused: spec.f"},
		{"a null gives way to a default", "type: string, nullable: true", "type: string, default: d", "null",
			"refused: spec.f"},
		{"an empty object", "type: object, properties: {g: {type: object}}", one, "{g: {}}", "refused: spec.f.g"},
		{"a narrower enum", "type: string", "type: string, enum: [a]", "secret",
			"rejected: spec.f should be one of [a]"},
		{"a fault that is no news", "type: string, enum: [a]", "type: string, enum: [a], maxLength: 9", "b", ""},
		{"newly required", both, both + ", required: [backup]", "{size: s}", "rejected: spec.f.backup is required"},
		{"required with a default", one, "type: object, required: [g], properties: {g: {type: string, default: d}}",
			"{}", ""},
	} {
		cases = append(cases, upgradeCase{
			name: row[0], before: field(row[1]), after: field(row[2]), object: "spec: {f: " + row[3] + "}",
			want: row[4],
		})
	}
	runUpgrades(t, cases)
}

func TestVersionsAndConversion(t *testing.T) {
	const wide, narrow = sizeAndBackup, sizeOnly
	const keepsUnknown, converted = "preserveUnknownFields: true, ", byWebhook + ", "
	cases := []upgradeCase{
		{name: "pruning is switched on", before: keepsUnknown + only(narrow), after: only(narrow),
			want: "refused: spec.backup"},
		{name: "pruning stays off", before: keepsUnknown + only(wide), after: keepsUnknown + only(narrow)},
		{name: "a narrower storage version", before: only(wide), after: versions("v1", wide, "v2 stored", narrow),
			want: "refused: spec.backup when it is stored as v2"},
		{name: "an equal storage version", before: only(wide), after: versions("v1", wide, "v2 stored", wide)},
		{name: "a version is replaced", before: only(wide), after: versions("v2 stored", narrow),
			want: "refused: spec.backup when it is stored as v2"},
		{name: "a served version narrows", before: versions("v1 stored", wide, "v2", wide),
			after: versions("v1 stored", wide, "v2", narrow), want: "refused: spec.backup when it is written as v2"},
		{name: "a served version was always narrow", before: versions("v1 stored", wide, "v2", narrow),
			after: versions("v1 stored", wide+", maxProperties: 9", "v2", narrow)},
		{name: "only the narrow version is still served", before: versions("v1 stored", wide, "v2", narrow),
			after: versions("v1 stored unserved", wide, "v2", narrow),
			want:  "refused: spec.backup when it is written as v2"},
		{name: "a new narrow version", before: only(wide), after: versions("v1 stored", wide, "v2", narrow),
			want: "minor: spec.backup when it is written as v2"},
		{name: "the bundle moves to a new narrow version", before: only(wide),
			after: versions("v1 stored", wide, "v2", narrow), want: "refused: spec.backup when it is written as v2",
			own: facts{installed, declares(store("spec: {}")), inV2}},
		{name: "a spare version goes", before: versions("v1 stored", wide, "v0", wide), after: only(wide)},
		{name: "a spare version is emptied", before: versions("v1 stored", wide, "v0", wide),
			after: versions("v1 stored", wide, "v0 unserved", narrow)},
		{name: "a former storage version is emptied", before: versions("v1 stored", wide, "v0", wide),
			stored: []string{"v0", "v1"}, after: versions("v1 stored", wide, "v0 unserved", narrow),
			want: "refused: spec.backup if it is still stored as v0"},
		{name: "no version is served", before: versions("v1 stored unserved", wide), after: only(narrow),
			want: "unchecked: its objects are stored as v1, which is not served"},

		{name: "a webhook converts to the new storage version", before: only(wide),
			after: converted + versions("v1", wide, "v2 stored", narrow),
			want:  "unchecked: its objects will be stored as v2, and only its conversion webhook knows..."},
		{name: "a webhook's new version", before: only(wide),
			after: converted + versions("v1 stored", wide, "v2", narrow)},
		{name: "a converted version narrows", before: converted + versions("v1 stored", wide, "v2", wide),
			after: converted + versions("v1 stored", wide, "v2", narrow), want: "refused: spec.backup"},
		{name: "the webhook goes", before: converted + versions("v1 stored", wide, "v2", narrow),
			after: versions("v1 stored", wide, "v2", narrow), want: "refused: spec.backup when it is written as v2"},
		{name: "the webhook goes with its version", before: converted + versions("v1 stored", wide, "v2", narrow),
			after: versions("v1 stored", wide, "v2 unserved", narrow)},
	}
	for i := range cases {
		cases[i].object = withBackup
	}
	runUpgrades(t, cases)
}

func TestWhatIsNoLoss(t *testing.T) {
	const (
		defaulted = "properties: {size: {type: string}, backup: {type: string, default: nightly}}"
		inList    = "type: array, items: {type: object, %s}"
		refused   = "refused: spec.backup"
		doubtful  = "minor: spec.backup (equal to its default)"
		sizeField = "'f:size': {}"
		twoFields = "'f:size': {}, 'f:backup': {}"
	)
	oursAlone := withBackup + writtenBy("kubeyaml", "Apply", twoFields)
	removes := both(installed, declaredBefore(store(withBackup)), declares(store("spec: {size: s}")))
	cases := []upgradeCase{
		{name: "status", object: "status: {backup: b}", want: "minor: status.backup"},
		{name: "allowed", object: withBackup, crd: facts{allowingLoss("*/stores.*")}, want: "allowed: spec.backup"},
		{name: "another is allowed", object: withBackup, crd: facts{allowingLoss("*/shops.*")}, want: refused},
		{name: "without validate", object: withBackup, crd: facts{unvalidated}, want: refused},
		{name: "metadata of a newer server", object: "metadata: {novelty: x}"},

		{name: "a default of an applied object", before: only(defaulted),
			object: withBackup + writtenBy("argo", "Apply", sizeField)},
		{name: "the default was applied", before: only(defaulted),
			object: withBackup + writtenBy("argo", "Apply", twoFields), want: refused},
		{name: "a create owns its defaults", before: only(defaulted),
			object: withBackup + writtenBy("kubectl-create", "Update", twoFields), want: doubtful},
		{name: "kubectl applied the default", before: only(defaulted), want: refused, object: withBackup +
			`, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"backup":"x"}}'}}`},
		{name: "no managedFields", before: only(defaulted), object: withBackup, want: doubtful},
		{name: "not the default, and unowned", before: only(defaulted), want: refused,
			object: "spec: {backup: weekly}" + writtenBy("argo", "Apply", sizeField)},
		{name: "a default in an atomic list", before: field(fmt.Sprintf(inList, defaulted)),
			after: field(fmt.Sprintf(inList, sizeOnly)), want: "minor: spec.f[*].backup (equal to its default)",
			object: "spec: {f: [{backup: nightly}]}" + writtenBy("argo", "Apply", "'f:f': {}")},

		{name: "the apply removes it", object: oursAlone, own: facts{removes}},
		{name: "a retry removes it", object: oursAlone,
			own: facts{removes, declaredBefore(store("spec: {size: s}")), pending}},
		{name: "it is still declared", object: oursAlone, want: refused,
			own: facts{removes, declares(store("spec: {size: t, backup: nightly}"))}},
		{name: "it is ignored", object: oursAlone, own: facts{removes, ignoring("spec.backup"), pending},
			want: refused},
		{name: "a write-only object is not applied", object: oursAlone, own: facts{removes, writeOnly}, want: refused},
		{name: "another wrote it into our object", want: refused,
			own:    facts{removes, declaredBefore(store("spec: {}"))},
			object: withBackup + writtenBy("kubeyaml", "Apply", "", "kubectl-edit", "Update", "'f:backup': {}")},
		{name: "another wrote a part of it", before: field("type: object, " + sizeAndBackup), want: "refused: spec.f",
			own:    facts{removes, declaredBefore(store("spec: {f: {size: s}}"))},
			object: "spec: {f: {size: s, backup: b}}"},
		{name: "an adopted object keeps what its installer wrote", want: refused,
			own:    facts{declared, exists, adopt(input.AdoptUnowned), declares(store("spec: {size: s}"))},
			object: withBackup + writtenBy("helm", "Update", twoFields)},
		{name: "the object is pruned", object: oursAlone, own: facts{removed}},
		{name: "the object is kept", object: oursAlone, own: facts{removed, keptBefore}, want: refused},
	}
	for i, tc := range cases {
		cases[i].before, cases[i].after = cmp.Or(tc.before, only(sizeAndBackup)), cmp.Or(tc.after, only(sizeOnly))
	}
	runUpgrades(t, cases)
}

func TestObjectsThatCannotBeListed(t *testing.T) {
	wide, narrow := only(sizeAndBackup), only(sizeOnly)
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "stores"}, "", errors.New("no"))
	broken := apierrors.NewInternalError(errors.New("conversion webhook for example.com/v1 failed: hunter2"))
	const cannot = "its objects cannot be listed as v1: "
	runUpgrades(t, []upgradeCase{
		{name: "forbidden", before: wide, after: narrow, listErr: forbidden,
			want: "unchecked: " + cannot + "stores is..."},
		{name: "broken", before: wide, after: narrow, listErr: broken,
			want: "refused unseen: " + cannot + "its conversion webhook fails"},
		{name: "broken, and allowed", before: wide, after: narrow, listErr: broken, crd: facts{allowingLoss("*")},
			want: "unchecked: ..."},
		{name: "broken, and nothing narrows", before: narrow, after: wide, listErr: errors.New("hunter2"),
			want: "unchecked: " + cannot + "the request failed; kubectl get tells more"},
	})
	p := given(Evidence{Upgrades: about(storeCRD, UnknownUpgrade(forbidden))}, object(storeCRD, installed, edited))
	expect(t, "an unreadable CRD", verdicts(p.Declared), "Refuse: Cannot read objects...")
}

func TestKeysOfMaskedValuesAreNotNamed(t *testing.T) {
	const holds = "spec: {f: {hunter2: x}}"
	cases := []upgradeCase{
		{name: "not masked", object: holds, want: "refused: spec.f.hunter2"},
		{name: "masked elsewhere", own: facts{installed, masking("spec.size")}, want: "refused: spec.f.hunter2"},
		{name: "masked", own: facts{installed, masking("spec.f")}},
		{name: "write-only", own: facts{installed, writeOnly}},
		{name: "masked by another bundle", object: holds + ", metadata: {annotations: {kubeyaml/masked: 'true'}}"},
	}
	for i, tc := range cases {
		cases[i].before, cases[i].after = field("type: object, "+anyFields), field("type: object, "+sizeOnly)
		cases[i].object, cases[i].want = cmp.Or(tc.object, holds), cmp.Or(tc.want, "refused: spec.f[*]")
	}
	runUpgrades(t, cases)
}

func TestLongListsOfLossesAreCut(t *testing.T) {
	var objects []map[string]any
	for i := range 100 {
		object := store(fmt.Sprintf("spec: {a: x, key%02d: x}", i))
		objects = append(objects, fieldpath.With(object, fmt.Sprint("s", i), "metadata", "name"))
	}
	c := upgradeCase{before: only(anyFields), after: only(sizeOnly)}.judge(objects...)
	expect(t, "the refusals", findings(c), "refused: spec.a: Store/prod/s0, ..., Store/prod/s4 and 95 more | ..."+
		"spec.key18: Store/prod/s18 | refused: values at other paths too: 81 more")
}

func TestWhenASchemaMayChange(t *testing.T) {
	was := declaredBefore(storeDefinition(field("type: string")))
	reworded := declares(storeDefinition(field("type: string, description: new")))
	for _, tc := range []struct {
		name  string
		facts facts
		want  bool
	}{
		{"a description", facts{reworded}, false},
		{"a type", facts{declares(storeDefinition(field("type: integer")))}, true},
		{"the conversion", facts{declares(storeDefinition(byWebhook + ", " + field("type: string")))}, true},
		{"the live CRD was edited", facts{reworded, touched}, true},
		{"it has drifted", facts{reworded, drifted}, true},
		{"the last apply failed", facts{reworded, pending}, true},
		{"it is adopted", facts{reworded, others, adopt(input.AdoptAlways)}, true},
		{"other fields are ignored", facts{reworded, ignoring("spec.versions")}, true},
	} {
		p := decide(object(storeCRD, installed, was, both(tc.facts...)))
		if got := MayChangeSchema(p.Run, p.Declared[0]); got != tc.want {
			t.Errorf("%s: got %t", tc.name, got)
		}
	}
}

func TestCRDAfterWithoutADryRun(t *testing.T) {
	const settings = byWebhook + ", preserveUnknownFields: true, "
	live, next := storeDefinition(settings+only(sizeAndBackup)), storeDefinition(only(sizeOnly))
	for _, tc := range []struct {
		name     string
		previous map[string]any
		want     string
	}{
		{"others' settings stay", next, "Webhook true <nil>"},
		{"the bundle's own go", live, "<nil> <nil> <nil>"},
	} {
		p := decide(object(storeCRD, installed, declaredBefore(tc.previous), declares(next)))
		spec := CRDAfter(p.Run, p.Declared[0], live, nil)["spec"]
		backup := fieldpath.Get(fieldpath.List(spec, "versions")[0],
			"schema", "openAPIV3Schema", "properties", "spec", "properties", "backup")
		got := fmt.Sprintf("%v %v %v",
			fieldpath.Get(spec, "conversion", "strategy"), fieldpath.Get(spec, "preserveUnknownFields"), backup)
		expect(t, tc.name, got, tc.want)
	}
}

func TestDeclaredConversionCountsWhateverTheDryRunShows(t *testing.T) {
	live := storeDefinition(byWebhook + ", " + only(sizeOnly))
	p := decide(object(storeCRD, installed, declares(storeDefinition("conversion: {strategy: None}"))))
	after := CRDAfter(p.Run, p.Declared[0], live, live)
	expect(t, "the strategy", fieldpath.Text(after, "spec", "conversion", "strategy"), "None")
}
