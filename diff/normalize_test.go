package diff

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	kruntime "k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/jsongen"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func TestMain(m *testing.M) { jsongen.Seeded(m) }

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := yamlsplit.Value(text)
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.Map(value)
}

func TestNormalize(t *testing.T) {
	const (
		pod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
		svc     = "apiVersion: v1\nkind: Service\n"
		secret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
		crd     = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n"
		widget  = "apiVersion: x.y/v1\nkind: Widget\n"
		webhook = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\n" +
			"metadata: {name: a}\n"
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n"
	)
	for name, c := range map[string]struct{ document, want, warning string }{
		"nulls and status": {
			pod + "spec: {a: null, b: {}, c: [null, {d: null}]}\nstatus: {}",
			pod + "spec: {b: {}, c: [{}]}",
			"",
		},
		"a custom kind's nulls": {
			widget + "metadata: {name: a, labels: null}\nspec: {a: null}",
			widget + "metadata: {name: a}\nspec: {a: null}",
			"",
		},
		"a schema's default": {
			crd + "spec: {a: null, default: {b: null}}",
			crd + "spec: {default: {b: null}}",
			"",
		},
		"a key with no value": {
			secret + "stringData: {k: }",
			secret + `data: {k: ""}`,
			"",
		},
		"stringData wins": {
			secret + "data: {k: YQ==, w: \"YW\\nI=\"}\nstringData: {k: b}",
			secret + "data: {k: Yg==, w: YWI=}",
			"",
		},
		"placeholder bundles": {
			webhook + "webhooks: [{clientConfig: {caBundle: Cg==}}, {clientConfig: {caBundle: YQ==}}]",
			webhook + "webhooks: [{clientConfig: {}}, {clientConfig: {caBundle: YQ==}}]",
			"",
		},
		"a chosen address": {
			svc + "metadata: {name: a}\nspec: {clusterIP: 127.0.0.9}",
			svc + "metadata: {name: a}\nspec: {clusterIP: 127.0.0.9}",
			"",
		},
		"an exported address": {
			svc + "metadata: {name: a, uid: u, ownerReferences: [{uid: o}]}\nspec: {clusterIP: 127.0.0.9}",
			svc + "metadata: {name: a}\nspec: {}",
			"",
		},
		"an exported headless one": {
			svc + "metadata: {name: a, uid: u}\nspec: {clusterIP: None}",
			svc + "metadata: {name: a}\nspec: {clusterIP: None}",
			"",
		},
		"another bundle's label and annotation": {
			widget + "metadata: {name: a, labels: {kubeyaml/id: x}, annotations: {kubeyaml/bundle: b}}",
			widget + "metadata: {name: a}",
			"",
		},
		"a template's keys with no value": {
			deployment + "spec: {template: {metadata: {labels: {a: }}, spec: {nodeSelector: {b: }}}}",
			deployment + `spec: {template: {metadata: {labels: {a: ""}}, spec: {nodeSelector: {b: ""}}}}`,
			"",
		},
		"a variable that extends itself": {
			pod + "spec: {containers: [{env: [{name: P, value: a}, {name: Q, value: $(P)}, " +
				"{name: P, value: '$(P):b'}]}]}",
			pod + "spec: {containers: [{env: [{name: Q, value: a}, {name: P, value: 'a:b'}]}]}",
			`repeats "P"`,
		},
		"repeated ports": {
			pod + "spec: {containers: [{ports: [{containerPort: 53, name: dns}, " +
				"{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]}]}",
			pod + "spec: {containers: [{ports: [{containerPort: 53, protocol: UDP}, " +
				"{containerPort: 53, protocol: TCP, name: dns}]}]}",
			`repeats "53/TCP"`,
		},
		"repeated host aliases": {
			pod + "spec: {hostAliases: [{ip: a, hostnames: [b]}, {ip: a, hostnames: [c]}]}",
			pod + "spec: {hostAliases: [{ip: a, hostnames: [b, c]}]}",
			"hostAliases",
		},
	} {
		got, warnings, err := Normalize(parse(t, c.document))
		warned := strings.Join(warnings, "\n")
		warnedAsWanted := strings.Contains(warned, c.warning) && (warned == "") == (c.warning == "")
		if err != nil || !reflect.DeepEqual(got, parse(t, c.want)) || !warnedAsWanted {
			t.Errorf("%s: got %s, %q, %v", name, fieldpath.JSON(got), warnings, err)
		}
	}
}

func TestNormalizeRefusesWhatIsNotTextWithoutQuotingIt(t *testing.T) {
	for _, c := range []struct{ document, want string }{
		{
			"{apiVersion: v1, kind: Secret, stringData: {pin: 735194}}",
			"stringData.pin must be text, and YAML reads it as a number; quote it",
		},
		{
			"{apiVersion: v1, kind: ConfigMap, data: {a.b: yes}}",
			`data["a.b"] must be text, and YAML reads it as a boolean; quote it`,
		},
		{
			"{apiVersion: x.y/v1, kind: X, metadata: {labels: {version: 735194}}}",
			"metadata.labels.version must be text, and YAML reads it as a number; quote it",
		},
		{
			"{apiVersion: v1, kind: Secret, data: {k: 735194!}}",
			"data.k is not base64; encode it, or move it to stringData",
		},
	} {
		if _, _, err := Normalize(parse(t, c.document)); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v", c.document, err)
		}
	}
}

func TestNormalizeIsIdempotentAndLeavesItsArgumentAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := jsongen.Object().Draw(t, "document")
		if rapid.Bool().Draw(t, "built in") {
			entries := rapid.SliceOfN(jsongen.Value(1), 0, 4).Draw(t, "env")
			document["apiVersion"], document["kind"] = "v1", "Pod"
			fieldpath.Map(document, "spec")["containers"] = []any{map[string]any{"env": entries}}
		}
		original := kruntime.DeepCopyJSON(document)
		once, _, err := Normalize(document)
		twice, warnings, againErr := Normalize(once)
		idempotent := warnings == nil && reflect.DeepEqual(once, twice)
		if errors.Join(err, againErr) != nil || !idempotent || !reflect.DeepEqual(document, original) {
			t.Fatalf("%v %v\nonce  %s\ntwice %s", err, againErr, fieldpath.JSON(once), fieldpath.JSON(twice))
		}
	})
}
