package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

// Normalize folds the list entries that server-side apply refuses to see twice. This file deals with what follows from that.

// withCopies adds the fields into which a sensitive value has been written: a variable that referred to an earlier one of a repeated name.
func (d *draft) withCopies(sensitive []string) []string {
	var secrets []string
	for _, text := range sensitive {
		for _, found := range fieldpath.MustParse(text).Find(d.written) {
			for _, leaf := range fieldpath.Leaves(found) {
				secrets = append(secrets, fieldpath.Text(leaf.Value))
			}
		}
	}
	for _, found := range d.inContainers(d.Content, "env[*].value") {
		if slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" && strings.Contains(fieldpath.Text(found.Value), secret) }) {
			sensitive = append(sensitive, found.Path.ByName(d.Content).String())
		}
	}
	return sensitive
}

func (d *draft) inContainers(object map[string]any, path string) []fieldpath.Found {
	var found []fieldpath.Found
	for _, container := range kinds.Containers(d.Key.GroupKind()) {
		found = append(found, fieldpath.MustParse(container+"."+path).Find(object)...)
	}
	return found
}

var targetPorts = fieldpath.MustParse("spec.ports[*].targetPort")

// followLostPorts has probes and Services go by number where a port had two names and is left with one.
func (d *draft) followLostPorts(all []*draft, namespace string) {
	lost := d.lostPorts()
	if len(lost) == 0 {
		return
	}
	byNumber := func(f fieldpath.Found) any { return cmp.Or(lost[fieldpath.Text(f.Value)], f.Value) }
	for _, found := range slices.Concat(d.inContainers(d.Content, "*.*.port"), d.inContainers(d.Content, "lifecycle.*.*.port")) {
		d.Content = found.Path.Rewrite(d.Content, byNumber)
	}
	for _, other := range all {
		if other.selects(d, namespace) {
			other.Content = targetPorts.Rewrite(other.Content, func(f fieldpath.Found) any {
				if slices.ContainsFunc(all, func(w *draft) bool { return other.selects(w, namespace) && w.numbersOtherwise(f.Value, byNumber(f)) }) {
					return f.Value
				}
				return byNumber(f)
			})
		}
	}
	for name, number := range lost {
		d.warnings = append(d.warnings, fmt.Sprintf("port %v loses the name %q. Its probes get the number instead, and so do this bundle's "+
			"Services unless their other Pods number it otherwise; check anything else that uses the name", number, name))
	}
}

func (d *draft) lostPorts() map[string]any {
	lost := map[string]any{}
	remaining := d.inContainers(d.Content, "ports[*]")
	has := func(field string, value any) bool {
		return slices.ContainsFunc(remaining, func(port fieldpath.Found) bool { return fieldpath.Get(port.Value, field) == value })
	}
	for _, port := range d.inContainers(d.written, "ports[*]") {
		name := fieldpath.Text(port.Value, "name")
		if number, isNumber := fieldpath.Get(port.Value, "containerPort").(int64); isNumber && name != "" && !has("name", name) && has("containerPort", number) {
			lost[name] = number
		}
	}
	return lost
}

func (d *draft) numbersOtherwise(name, number any) bool {
	return slices.ContainsFunc(d.inContainers(d.written, "ports[*]"), func(port fieldpath.Found) bool {
		return fieldpath.Text(port.Value, "name") == fieldpath.Text(name) && fieldpath.Get(port.Value, "containerPort") != number
	})
}

// selects reports whether d is a Service of a workload's Pods.
func (d *draft) selects(workload *draft, namespace string) bool {
	if d.Key.GroupKind() != kinds.Service || d.Key.In(namespace).Namespace != workload.Key.In(namespace).Namespace {
		return false
	}
	template := strings.TrimSuffix(kinds.PodSpecs[workload.Key.GroupKind()], "spec")
	labels, selector := fieldpath.Map(workload.Content, strings.Split(template+"metadata.labels", ".")...), fieldpath.Map(d.Content, "spec", "selector")
	for name, value := range selector {
		if labels[name] != value {
			return false
		}
	}
	return len(selector) > 0
}
