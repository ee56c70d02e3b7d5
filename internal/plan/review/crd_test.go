package review

import (
	"fmt"
	"strings"
	"testing"
)

func crd(versions ...string) string {
	return doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ws.x.io",
		"spec: {group: x.io, names: {kind: W}, versions: ["+strings.Join(versions, ", ")+"]}")
}

func version(name, flags, spec string) string {
	return fmt.Sprintf("{name: %s, %s, schema: {openAPIV3Schema: {type: object, properties: {spec: {%s}}}}}",
		name, flags, spec)
}

const (
	stored = "served: true, storage: true"
	served = "served: true, storage: false"
	withA  = "type: object, properties: {a: {type: string}}"
	withB  = "type: object, properties: {b: {type: string}}"
	keeps  = "x-kubernetes-preserve-unknown-fields: true"
)

func TestSchemaChanges(t *testing.T) {
	rules := func(list string) string { return "x-kubernetes-validations: [" + list + "]" }
	for _, c := range []struct{ name, before, after, want string }{
		{"a subtree is one line, and what hurts is first",
			"properties: {z: {type: object, properties: {x: {}, w: {}}}}", "properties: {a: {" + withB + "}}",
			"! spec.z: removed\n  spec.a: added (object)"},
		{"within a list", "items: {" + withA + "}", "items: {type: object}", "! spec[*].a: removed"},
		{"within a map", "additionalProperties: {" + withA + "}", "additionalProperties: {type: object}",
			"! spec[*].a: removed"},
		{"a map's values", "additionalProperties: true", "additionalProperties: false", "! spec[*]: removed"},
		{"a field that is still kept", withA, "type: object, " + keeps,
			"  spec: now keeps unknown fields\n  spec.a: no longer declared, but kept as an unknown field"},
		{"fields become a map", withA, "type: object, additionalProperties: {type: integer}",
			"! spec.a: no longer declared, and must now fit spec[*]\n  spec[*]: added (integer)"},
		{"unknown fields", keeps, "", "! spec: no longer keeps unknown fields"},
		{"retyped", withA, "type: array, items: {type: string}", "! spec: type object -> array"},
		{"widened", "type: integer", "x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]",
			"  spec: type integer -> int-or-string"},
		{"required", withA, withA + ", required: [a]", "! spec.a: now required"},
		{"required and not declared", keeps, keeps + ", required: [a]", "! spec.a: now required"},
		{"optional", withA + ", required: [a]", withA, "  spec.a: no longer required"},
		{"new and required", "type: object", withA + ", required: [a]", "! spec.a: added (string; required)"},
		{"new, required and defaulted", "", "required: [a], properties: {a: {type: integer, default: 1}}",
			"  spec.a: added (integer; required; default 1)"},
		{"default", "default: true", "default: false", "! spec: default true -> false"},
		{"empty defaults", "properties: {a: {}, b: {}, c: {}}",
			`properties: {a: &d {default: ""}, b: *d, c: *d}`, `  spec.a, spec.b and 1 more: default (none) -> ""`},
		{"enum", "enum: [a, b]", "enum: [c, b]", "! spec: no longer allows \"a\"\n  spec: now also allows \"c\""},
		{"new enum", "", "enum: [a]", `! spec: now allows only "a"`},
		{"dropped enum", "enum: [a]", "", `  spec: no longer limited to "a"`},
		{"bounds", "minimum: 1, maximum: 5", "minimum: 1.5, maximum: 9",
			"! spec: minimum 1 -> 1.5\n  spec: maximum 5 -> 9"},
		{"pattern", "format: int32", "format: int64, pattern: ^a",
			"! spec: pattern (none) -> \"^a\"\n  spec: format \"int32\" -> \"int64\""},
		{"nullable", "nullable: true", "", "! spec: nullable true -> (none)"},
		{"keyed list", "", "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]",
			`! spec: entries must now be unique by "name"`},
		{"rules", rules("{rule: a, message: m}, {rule: b, message: gone}"),
			rules("{rule: a > 1, message: m}, {rule: c}"),
			"! spec: rule \"a\" -> \"a > 1\"\n! spec: new rule \"c\"\n  spec: dropped rule \"b\" (gone)"},
		{"wording", "description: a, " + rules("{rule: a, message: m}"), "description: b, " + rules("{rule: a}"),
			"  2 descriptions changed"},
		{"a field named description", "properties: {description: {}}", "", "! spec.description: removed"},
		{"order, and what holds anyway", "enum: [a, b], required: [a, b]",
			"enum: [b, a], required: [b, a], nullable: false, x-kubernetes-list-type: atomic", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want != "" {
				c.want = "ws.x.io\n" + c.want
			}
			objects := update(t, crd(version("v1", stored, c.before)), crd(version("v1", stored, c.after)))
			expect(t, CRDs(objects).String(), c.want)
		})
	}
}

func TestVersionChanges(t *testing.T) {
	v1 := version("v1", stored, withA)
	for _, c := range []struct{ name, before, after, want string }{
		{"added in front", crd(v1), crd(version("v2", served, withB), v1), "ws.x.io\n  version v2: added"},
		{"removed", crd(version("v0", served, withA), v1), crd(v1), "ws.x.io\n! version v0: removed"},
		{"newly stored", crd(v1), crd(version("v1", "served: false", withA), version("v2", stored, withB)), `
			ws.x.io
			! [v2 against v1] spec.a: removed
			! version v2: now stored, in place of v1
			! version v1: no longer served
			  version v2: added
			  [v2 against v1] spec.b: added (string)`},
		{"alike in two versions", crd(v1, version("v2", served, withA)),
			crd(version("v1", stored, "type: object"), version("v2", served, "type: object")),
			"ws.x.io\n! [v1, v2] spec.a: removed"},
		{"subresources", crd(v1), crd(version("v1", stored+", deprecated: true, subresources: {status: {}}", withA)),
			"ws.x.io\n! version v1: subresource status added\n  version v1: now deprecated"},
		{"conversion", crd(v1), strings.Replace(crd(v1), "group:", "conversion: {strategy: Webhook}, group:", 1),
			"ws.x.io\n! conversion between versions: None -> Webhook"},
		{"a new CRD", "", crd(v1), "Added and deleted CRDs\n  ws.x.io: added (v1)"},
		{"a pruned CRD", crd(v1), "", "Added and deleted CRDs\n! ws.x.io: deleted, with all its objects"},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, CRDs(update(t, c.before, c.after)).String(), c.want) })
	}
}
