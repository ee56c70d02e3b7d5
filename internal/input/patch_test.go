package input

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

func TestMergePatchesGoByTheKindsMergeKeys(t *testing.T) {
	everything, err := ident.ParsePattern("*")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ kind, fields, patch, want string }{
		{
			"v1 Service",
			"spec: {ports: [{port: 1}, {port: 2}]}",
			"spec: {ports: [{port: 2, name: b}]}",
			`"ports":[{"port":1},{"name":"b","port":2}]`,
		},
		{
			"v1 Service",
			"spec: {ports: [{port: 1}, {port: 2}]}",
			"spec: {ports: [{port: 1, $patch: delete}]}",
			`"ports":[{"port":2}]`,
		},
		{
			"v1 Service",
			"spec: {ports: [{port: 53, protocol: UDP}, {port: 53}]}",
			"spec: {ports: [{port: 53, protocol: TCP, name: b}]}",
			`[{"port":53,"protocol":"UDP"},{"name":"b","port":53,"protocol":"TCP"}]`,
		},
		{
			"v1 Service",
			"spec: {ports: [{port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53, name: b}]}",
			`[{"name":"b","port":53,"protocol":"UDP"}]`,
		},
		{"v1 Secret", "stringData: {a: old, b: b}", "data: {a: YQ==}", `"data":{"a":"YQ==","b":"Yg=="}`},
		{"v1 Secret", "stringData: {a: old, b: b}", "data: {a: null}", `"data":{"b":"Yg=="}`},
		{"v1 Secret", "stringData: {a: old}", "[{op: add, path: /data, value: {a: YQ==}}]", `"data":{"a":"YQ=="}`},
		{"v1 Pod", "", "$patch: delete", "name it in exclude"},
		{
			"v1 Pod",
			"spec: {future: {list: [a], keep: 1}}",
			"spec: {future: {list: [b]}}",
			`"future":{"keep":1,"list":["b"]}`,
		},
		{
			"v1 Pod",
			"spec: {containers: [{name: a, env: [{name: E, value: a}, {name: E, value: b}]}]}",
			"spec: {containers: [{name: a, env: [{name: E, value: c}]}]}",
			`"env":[{"name":"E","value":"c"}]`,
		},
		{
			"admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration",
			"webhooks: [{name: a}, {name: b}]",
			"webhooks: [{name: b, timeoutSeconds: 1}]",
			`[{"name":"a"},{"name":"b","timeoutSeconds":1}]`,
		},
		{
			"rbac.authorization.k8s.io/v1 Role",
			"rules: [{verbs: [a]}]",
			"rules: [{verbs: [b]}]",
			`"rules":[{"verbs":["b"]}]`,
		},
		{
			"x.y/v1 Service",
			"spec: {ports: [{port: 1}], size: 9007199254740993}",
			"spec: {ports: [{port: 2}]}",
			`"spec":{"ports":[{"port":2}],"size":9007199254740993}`,
		},
	} {
		apiVersion, kind, _ := strings.Cut(c.kind, " ")
		body := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\n%s", apiVersion, kind, c.fields)
		b, err := Build(Source{Body: &body, Patches: []transform.Patch{{Target: everything, Body: c.patch}}})
		got := []byte(fmt.Sprint(err))
		if err == nil {
			got, _ = json.Marshal(b.Objects[0].Content)
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %s", c.patch, got)
		}
	}
}
