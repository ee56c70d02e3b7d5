package input

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

const bodyWithMasks = `
apiVersion: example.com/v1
kind: Widget
metadata: {name: w}
spec:
  size: 1
  licence: {text: licensed-to-acme}
  env: [{name: MODE, value: fast}, {name: PIN, value: "${pin}"}]
  args: [run, "${pin}"]
  host: ${host}
---
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData: {a: of-the-secret, b: "${word}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data: {region: "${region}", hidden: of-the-neighbour, password: Zq81-plain-Xk4}
`

func TestNoMaskedValueMayBeAnOutput(t *testing.T) {
	const credential = "looks like a credential"
	for _, c := range []struct {
		object, field string
		live          string // replaces top-level fields of the document
		showFull      bool
		want          string
	}{
		{object: "w", field: "spec.size"},
		{object: "w", field: "status.address"},
		{object: "w", field: "spec.env[name=MODE].value"},
		{object: "w", field: "spec.env[0]"},
		{object: "w", field: "status.address", live: "status: {address: lb.eu-west-1.example.com, token: Zq81Xk4abc}"},
		{object: "w", field: "status.a", live: "status: {a: a8f3c2e91b7d44e0f9a6c5d2b1e07f43-1873402956.example.com}"},
		{object: "w", field: "status.a", live: "status: {a: k8s-shop-front-7c1e9b04d2-5f0a3e8d6b2c9147.example.com}"},
		{object: "w", field: "status.a", live: "status: {a: {ip: '2001:db8:85a3::8a2e:370:7334', secretName: s}}"},
		{object: "s", field: "metadata.uid"},

		{object: "s", field: "data.a", want: "a Secret's values"},
		{object: "s", field: "data.later", want: "a Secret's values"},
		{object: "s", field: "*", want: "a Secret's values"},
		{object: "s", field: "metadata", live: `metadata: {annotations: {a: '{"data":{"z":"eA=="}}'}}`, want: "Secret"},
		{object: "w", field: "status.a", live: "status: {a: {kind: Secret, data: {a: eA==}}}", want: "Secret"},
		{object: "hidden", field: "metadata.uid", want: "yaml_body_wo"},

		{object: "w", field: "spec.licence.text", showFull: true, want: "sensitive_fields"},
		{object: "w", field: "spec", want: "sensitive_fields"},
		{object: "w", field: "status.grant.id", want: "sensitive_fields"},
		{object: "w", field: "status.a", live: "status: {a: is licensed-to-acme}", showFull: true, want: "a copy"},

		{object: "w", field: "spec.host", showFull: true, want: "a var"},
		{object: "w", field: "spec.env", want: "a var"},
		{object: "w", field: "spec.env[1].value", want: "a var"},
		{object: "w", field: "spec.env[0].value", live: "spec: {env: [{name: PIN, value: old}]}", want: "a var"},
		{object: "w", field: "spec.args[0]", live: "spec: {args: [old]}", want: "a var"},
		{object: "w", field: "status.url", live: "status: {url: 'https://shop.example.com/'}", want: "a var"},
		{object: "w", field: "status.by", live: "status: {by: {shop.example.com: up}}", want: "a var"},
		{object: "w", field: "metadata.managedFields", want: "managedFields"},

		{object: "c", field: "data.password", want: credential},
		{object: "w", field: "status.db", live: "status: {db: {password: Zq81Xk4abc}}", want: credential},
		{object: "w", field: "status.db", live: "status: {db: {password: Zq81Xk4abc}}", showFull: true},
		{object: "w", field: "status.a", live: "status: {a: 'postgres://app:Zq81Xk4abc@db/x'}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: it is of-the-secret}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: b2YtdGhlLXNlY3JldA==}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: it is of-the-var}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: it is of-the-neighbour}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: it is of-the-write-only}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: it is Zq81-plain-Xk4}", want: credential},
		{object: "w", field: "status.a", live: "status: {a: eu-west-1}", want: credential},
	} {
		everything, _ := ident.ParsePattern("*")
		source := Source{
			Body: new(bodyWithMasks), Namespace: "default",
			WriteOnlyBody: new("{apiVersion: v1, kind: Secret, metadata: {name: hidden}, " +
				"stringData: {a: of-the-write-only}}"),
			Vars: vars.Vars{
				"pin": {Value: "1234"}, "host": {Value: "shop.example.com"},
				"word": {Value: "of-the-var"}, "region": {Value: "eu-west-1"},
			},
			Sensitive: Fields{{Target: everything, Paths: []string{"spec.licence", "status.grant", "data.hidden"}}},
		}
		if c.showFull {
			source.ShowFull = ident.Patterns{everything}
		}
		b, err := Build(source)
		if err != nil {
			t.Fatal(err)
		}
		o := b.Objects[slices.IndexFunc(b.Objects, func(o *Object) bool { return o.Key.Name == c.object })]
		live := maps.Clone(o.Content)
		if c.live != "" {
			fields, err := yamlsplit.Value(c.live)
			if err != nil {
				t.Fatal(err)
			}
			maps.Copy(live, fieldpath.Map(fields))
		}
		got := o.WhyMasked(fieldpath.MustParse(c.field), live, b.Objects)
		if !strings.Contains(got, c.want) || (c.want == "" && got != "") {
			t.Errorf("%s of %s with %q: got %q, want %q", c.field, c.object, c.live, got, c.want)
		}
	}
}
