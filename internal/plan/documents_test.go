package plan

import (
	"strings"
	"testing"
)

const strictStore = "required: [tier], properties: {tier: {type: string, enum: [gold]}, size: {type: integer}, " +
	"free: {type: object}, ports: {type: array, maxItems: 1, items: {type: number, minimum: 5}}, " +
	"users: {type: object, additionalProperties: {type: string, pattern: '^a'}}}"

func TestDocumentsAgainstTheBundlesCRD(t *testing.T) {
	const badTier, noTier = "spec.tier should be one of [gold]", "spec.tier is required"
	for _, tc := range []struct {
		name, spec, live string
		facts            facts
		mayBeMutated     bool
		want             string
	}{
		{name: "valid", spec: "{tier: gold}"},
		{name: "a typo", spec: "{tier: gold, sise: 1}", mayBeMutated: true, want: "misfit: spec.sise is not a field"},
		{name: "a type", spec: "{tier: gold, size: {a: b}}", want: "misfit: spec.size must be of type integer"},
		{name: "an enum", spec: "{tier: hunter2}", want: "misfit: " + badTier},
		{name: "a required field", spec: "{}", want: "misfit: " + noTier},
		{name: "a webhook may fill it in", spec: "{}", mayBeMutated: true, want: "possible: " + noTier},
		{name: "the server prunes it", spec: "{tier: gold, free: {a: b}}",
			want: "pruned: spec.free.a is not a field..."},
		{name: "without validate", spec: "{sise: 1}", facts: facts{unvalidated}},
		{name: "a masked key", spec: "{tier: gold, users: {hunter2: b}}", facts: facts{masking("spec.users")},
			want: "misfit: spec.users[*] should match '^a'"},
		{name: "a write-only key", spec: "{tier: gold, hunter2: b}", live: "spec: {}", facts: facts{writeOnly, pending},
			want: "misfit: spec[*] is not a field"},

		{name: "a value changes", spec: "{tier: tin}", live: "spec: {tier: gold}", want: "misfit: " + badTier},
		{name: "a value stays", spec: "{tier: tin, size: 2}", live: "spec: {tier: tin}", want: "possible: " + badTier},
		{name: "values change places", spec: "{tier: gold, ports: [2.0, 7]}", live: "spec: {ports: [7, 2]}",
			want: "possible: spec.ports should have at most 1 items, spec.ports[0] should be greater..."},
		{name: "an ignored value is not sent", spec: "{tier: tin}", live: "spec: {tier: gold}",
			facts: facts{ignoring("spec.tier")}},
		{name: "another manager has the required field", spec: "{size: 2}",
			live: "spec: {tier: gold}" + writtenBy("operator", "Update", "'f:tier': {}")},
		{name: "the apply removes the required field", spec: "{size: 2}", want: "misfit: " + noTier,
			live: "spec: {tier: gold}" + writtenBy("kubeyaml", "Apply", "'f:tier': {}")},
		{name: "what lacks the required field stays", spec: "{ports: [7]}", live: "spec: {ports: [7]}",
			want: "possible: " + noTier},
		{name: "an unchanged document has a dropped field", spec: "{old: 1}", live: "spec: {old: 1}",
			facts: facts{declaredBefore(store("spec: {old: 1}"))}, want: "misfit: spec.old is not a field"},
	} {
		presence, live := fact(declared), map[string]any(nil)
		if tc.live != "" {
			presence, live = installed, store(tc.live)
		}
		crd := storeDefinition(only(strictStore))
		run, objects := scenario(object(storeCRD, installed, declares(crd)),
			object(ownStore, presence, declares(store("spec: "+tc.spec)), both(tc.facts...)))
		p := Decide(run, objects)
		checks := p.CheckDocuments(p.Declared[0], crd, true)
		if found := checks[key(ownStore)]; found.MayBeExcused() {
			found.NeverMutated, found.Live = !tc.mayBeMutated, live
			checks[key(ownStore)] = found
		}
		c := makeWith(run, objects, Evidence{Documents: checks}).Declared[1]
		expect(t, tc.name, findings(c), tc.want)
		if isRefused := c.Action == Refuse; isRefused != strings.HasPrefix(tc.want, "misfit") {
			t.Errorf("%s: the action is %s", tc.name, c.Action)
		}
	}
}

func TestDocumentsOfANewCRDAreCheckedWithoutACluster(t *testing.T) {
	p := planOf(object(storeCRD, declared, unobserved, offline, declares(storeDefinition(only(strictStore)))),
		object(ownStore, declared, unobserved, declares(store("spec: {sise: 1}"))))
	expect(t, "the findings", findings(p.Declared[1]),
		"misfit: spec.sise is not a field | possible: spec.tier is required")
}

func TestWhatMayMutateTheObjectsOfACRD(t *testing.T) {
	const group = "apiVersion: admissionregistration.k8s.io/v1, "
	webhook := func(kind, rule string) string {
		return group + "kind: " + kind + ", webhooks: [{rules: [{" + rule + "}]}]"
	}
	const mutating, ofStores = "MutatingWebhookConfiguration", "apiGroups: [example.com], resources: [stores]"
	for text, want := range map[string]bool{
		webhook(mutating, ofStores):                                 true,
		webhook(mutating, "apiGroups: ['*'], resources: ['*/*']"):   true,
		webhook(mutating, "apiGroups: ['*'], resources: [pods]"):    false,
		webhook(mutating, "apiGroups: [apps], resources: [stores]"): false,
		webhook("ValidatingWebhookConfiguration", ofStores):         false,

		group + "kind: MutatingAdmissionPolicy, spec: {matchConstraints: {resourceRules: [{" + ofStores + "}]}}": true,
	} {
		crd := object(storeCRD, declared, declares(storeDefinition(only(sizeOnly))))
		alone, together := decide(crd), decide(crd, object(configMap, declared, declares(fromYAML(text))))
		inCluster := alone.MayMutate(alone.Declared[0], []map[string]any{fromYAML(text)})
		if inBundle := together.MayMutate(together.Declared[0], nil); inCluster != want || inBundle != want {
			t.Errorf("%s: got %t in the cluster and %t in the bundle", text, inCluster, inBundle)
		}
	}
}
