package review

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
	intOrString     = "x-kubernetes-int-or-string"
	validations     = "x-kubernetes-validations"
	listType        = "x-kubernetes-list-type"
	listKeys        = "x-kubernetes-list-map-keys"
	mapType         = "x-kubernetes-map-type"
)

// schemaComparison is how one version's schema changes.
type schemaComparison struct {
	changed []Finding
	// added is by depth. An operator's own settings lie near the top, and Kubernetes' embedded types far below.
	added map[int][]Finding
	// A new controller-gen makes these two changes by the dozen, and they rarely matter, so each gets one line.
	nowAtomic, defaultsToEmpty []string
	descriptions               int
}

func compareSchema(before, after any) *schemaComparison {
	c := &schemaComparison{added: map[int][]Finding{}}
	if isDigest(before) {
		c.changed = []Finding{riskf("the schema " + onlyDigest)}
	} else {
		c.compare(nil, fieldpath.Map(before), fieldpath.Map(after))
	}
	return c
}

func (c *schemaComparison) findings() []Finding {
	findings := slices.Clone(c.changed)
	for _, depth := range slices.Sorted(maps.Keys(c.added)) {
		findings = append(findings, c.added[depth]...)
	}
	if len(c.defaultsToEmpty) > 0 {
		findings = append(findings, notef(`%s: default (none) -> ""`, report.FirstFew(c.defaultsToEmpty, 2)))
	}
	if len(c.nowAtomic) > 0 {
		findings = append(findings, notef("%s: now atomic for server-side apply", report.FirstFew(c.nowAtomic, 2)))
	}
	return findings
}

func nameOf(path fieldpath.Path) string { return cmp.Or(path.String(), "(the object)") }

func (c *schemaComparison) change(path fieldpath.Path, risky bool, format string, args ...any) {
	c.changed = append(c.changed, notef("%s: %s", nameOf(path), fmt.Sprintf(format, args...)).riskyIf(risky))
}

func (c *schemaComparison) compare(path fieldpath.Path, before, after map[string]any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	if from, to := typeOf(before), typeOf(after); from != to {
		isWider := to == "any" || (to == "int-or-string" && (from == "integer" || from == "string")) ||
			(from == "integer" && to == "number")
		c.change(path, !isWider, "type %s -> %s", from, to)
		if !isScalar(from) || !isScalar(to) { // All other keywords then differ too, and would only be noise.
			return
		}
	}
	for _, keyword := range keysOfBoth(before, after) {
		old, updated := effective(before, keyword), effective(after, keyword)
		if !reflect.DeepEqual(old, updated) {
			c.compareKeyword(path, keyword, old, updated)
		}
	}
	c.compareFields(path, before, after)
	every := path.Then(fieldpath.Step{Kind: fieldpath.Every})
	c.compareField(every, after, before["items"], after["items"], false)
	c.compareField(every, after, otherFields(before), otherFields(after), false)
}

func typeOf(schema map[string]any) string {
	if schema[intOrString] == true {
		return "int-or-string"
	}
	return cmp.Or(fieldpath.Text(schema, "type"), "any")
}

func isScalar(typeName string) bool { return typeName != "object" && typeName != "array" }

// otherFields returns the schema of a map's values, or nil.
func otherFields(schema map[string]any) any {
	switch values := schema["additionalProperties"]; values {
	case true:
		return map[string]any{}
	case false:
		return nil
	default:
		return values
	}
}

// effective returns a keyword's value, or nil if that only spells out what holds anyway.
func effective(schema map[string]any, keyword string) any {
	value := schema[keyword]
	switch {
	case keyword == "default":
		return value
	case value == false, value == "":
		return nil
	case keyword == listType && value == "atomic", keyword == mapType && value == "granular":
		return nil
	case keyword == "anyOf" && schema[intOrString] == true:
		return nil
	default:
		return value
	}
}

func (c *schemaComparison) compareFields(path fieldpath.Path, before, after map[string]any) {
	oldFields, newFields := fieldpath.Map(before, "properties"), fieldpath.Map(after, "properties")
	oldRequired, newRequired := fieldpath.List(before, "required"), fieldpath.List(after, "required")
	names := keysOfBoth(oldFields, newFields)
	for _, name := range slices.Concat(oldRequired, newRequired) { // A required field need not be a property.
		if !slices.Contains(names, fieldpath.Text(name)) {
			names = append(names, fieldpath.Text(name))
		}
	}
	for _, name := range names {
		old, updated := oldFields[name], newFields[name]
		wasRequired, isRequired := slices.Contains(oldRequired, any(name)), slices.Contains(newRequired, any(name))
		switch comesOrGoes := (old == nil) != (updated == nil); {
		case comesOrGoes:
		case isRequired && !wasRequired:
			c.change(path.Field(name), fieldpath.Get(updated, "default") == nil, "now required")
		case wasRequired && !isRequired:
			c.change(path.Field(name), false, "no longer required")
		}
		c.compareField(path.Field(name), after, old, updated, isRequired)
	}
}

// compareField says in one line that a field comes or goes, whatever lies below it. parent is the new schema above it.
func (c *schemaComparison) compareField(path fieldpath.Path, parent map[string]any, before, after any, required bool) {
	switch {
	case before == nil && after == nil:
	case before == nil:
		c.added[len(path)] = append(c.added[len(path)], describeAdded(path, fieldpath.Map(after), required))
	case after == nil && otherFields(parent) != nil:
		c.change(path, true, "no longer declared, and must now fit %s[*]", path[:len(path)-1])
	case after == nil && parent[preserveUnknown] == true:
		c.change(path, false, "no longer declared, but kept as an unknown field")
	case after == nil:
		c.changed = append(c.changed, lossf("%s: removed", path))
	default:
		c.compare(path, fieldpath.Map(before), fieldpath.Map(after))
	}
}

func describeAdded(path fieldpath.Path, schema map[string]any, required bool) Finding {
	facts := []string{typeOf(schema)}
	if required {
		facts = append(facts, "required")
	}
	if values := fieldpath.List(schema, "enum"); len(values) > 0 {
		facts = append(facts, "one of "+briefList(values))
	}
	if schema["default"] != nil {
		facts = append(facts, "default "+brief(schema["default"]))
	}
	return notef("%s: added (%s)", path, strings.Join(facts, "; ")).riskyIf(required && schema["default"] == nil)
}

// compareKeyword counts as risky what may reject an object that was valid, or change what it means.
func (c *schemaComparison) compareKeyword(path fieldpath.Path, keyword string, before, after any) {
	generally := func(risky bool) { c.change(path, risky, "%s %s", keyword, briefChange(before, after)) }
	switch keyword {
	case "type", intOrString, "properties", "required", "items", "additionalProperties": // compare handles these.
	case "description", "title", "example", "externalDocs":
		c.descriptions++
	case "default":
		if before == nil && after == "" {
			c.defaultsToEmpty = append(c.defaultsToEmpty, nameOf(path))
		} else {
			generally(true) // a default also shows in the objects that are stored already
		}
	case "format":
		isWider := (before == "int32" && after == "int64") || (before == "float" && after == "double")
		generally(after != nil && !isWider)
	case "enum":
		c.compareEnum(path, fieldpath.List(before), fieldpath.List(after))
	case validations:
		c.compareRules(path, fieldpath.List(before), fieldpath.List(after))
	case "minimum", "minLength", "minItems", "minProperties":
		generally(after != nil && (before == nil || number(after) > number(before)))
	case "maximum", "maxLength", "maxItems", "maxProperties":
		generally(after != nil && (before == nil || number(after) < number(before)))
	case "nullable":
		generally(after == nil)
	case preserveUnknown:
		if after == nil {
			c.changed = append(c.changed, lossf("%s: no longer keeps unknown fields", nameOf(path)))
		} else {
			c.change(path, false, "now keeps unknown fields")
		}
	case "x-kubernetes-embedded-resource": // without it, apiVersion, kind and metadata are pruned
		generally(true)
	case mapType:
		if after == nil {
			c.change(path, false, "no longer atomic for server-side apply")
		} else {
			c.nowAtomic = append(c.nowAtomic, nameOf(path))
		}
	case listType: // the keys of a map have their own line
		switch after {
		case "set":
			c.change(path, true, "entries must now be unique")
		case nil:
			c.change(path, false, "entries need no longer be unique, and server-side apply replaces the whole list")
		}
	case listKeys:
		if after != nil {
			c.change(path, true, "entries must now be unique by %s", briefList(fieldpath.List(after)))
		}
	default: // pattern, oneOf and the like
		generally(after != nil)
	}
}

func number(value any) float64 {
	if integer, isInteger := value.(int64); isInteger {
		return float64(integer)
	}
	float, _ := value.(float64)
	return float
}

func (c *schemaComparison) compareEnum(path fieldpath.Path, before, after []any) {
	switch {
	case len(before) == 0 && len(after) > 0:
		c.change(path, true, "now allows only %s", briefList(after))
	case len(after) == 0 && len(before) > 0:
		c.change(path, false, "no longer limited to %s", briefList(before))
	default:
		if gone := without(before, after); len(gone) > 0 {
			c.change(path, true, "no longer allows %s", briefList(gone))
		}
		if come := without(after, before); len(come) > 0 {
			c.change(path, false, "now also allows %s", briefList(come))
		}
	}
}

// compareRules matches CEL rules by their expressions. A reworded message counts as a description.
func (c *schemaComparison) compareRules(path fieldpath.Path, before, after []any) {
	oldRules, newRules := rulesByExpression(before), rulesByExpression(after)
	var gone, come []string
	for _, expression := range keysOfBoth(oldRules, newRules) {
		switch old, updated := oldRules[expression], newRules[expression]; {
		case old == nil:
			come = append(come, expression)
		case updated == nil:
			gone = append(gone, expression)
		case !reflect.DeepEqual(old, updated):
			c.descriptions++
		}
	}
	for _, expression := range come {
		message := fieldpath.Text(newRules[expression], "message")
		i := slices.IndexFunc(gone, func(e string) bool { return fieldpath.Text(oldRules[e], "message") == message })
		if i < 0 {
			c.change(path, true, "new rule %s", describeRule(expression, message))
			continue
		}
		c.change(path, true, "rule %s", briefChange(gone[i], expression))
		gone = slices.Delete(gone, i, i+1)
	}
	for _, expression := range gone {
		message := fieldpath.Text(oldRules[expression], "message")
		c.change(path, false, "dropped rule %s", describeRule(expression, message))
	}
}

func rulesByExpression(rules []any) map[string]any {
	byExpression := map[string]any{}
	for _, rule := range rules {
		expression := strings.Join(strings.Fields(fieldpath.Text(rule, "rule")), " ")
		if fieldpath.Get(rule, "optionalOldSelf") == true { // it then runs on creation too
			expression += " (optionalOldSelf)"
		}
		byExpression[expression] = rule
	}
	return byExpression
}

func describeRule(expression, message string) string {
	if message == "" {
		return brief(expression)
	}
	return fmt.Sprintf("%s (%s)", brief(expression), excerpt(message, 0, 2*maxValue))
}
