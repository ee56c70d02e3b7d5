package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// diff.Normalize merges duplicate list entries, which server-side apply refuses.
// This file deals with what follows from that.

// withCopies adds to the sensitive paths the environment variables into which a sensitive value
// was copied: those that referred, as $(NAME), to a duplicate that has been merged away.
func (d *draft) withCopies(sensitive []string) []string {
	var secrets []string
	for _, text := range sensitive {
		for _, leaf := range fieldpath.Leaves(fieldpath.MustParse(text).Find(d.written)...) {
			secrets = append(secrets, fieldpath.Text(leaf.Value))
		}
	}
	for _, found := range d.inContainers(d.Content, "env[*].value") {
		value := fieldpath.Text(found.Value)
		inValue := func(secret string) bool { return secret != "" && strings.Contains(value, secret) }
		if slices.ContainsFunc(secrets, inValue) {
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

// replaceDroppedPortNames has probes and Services go by number where a port had two names and is left with one.
func (d *draft) replaceDroppedPortNames(all []*draft, namespace string) {
	dropped := d.droppedPortNames()
	if len(dropped) == 0 {
		return
	}
	byNumber := func(port fieldpath.Found) any { return cmp.Or(dropped[fieldpath.Text(port.Value)], port.Value) }
	probePorts := d.inContainers(d.Content, "*.*.port")
	hookPorts := d.inContainers(d.Content, "lifecycle.*.*.port")
	for _, port := range slices.Concat(probePorts, hookPorts) {
		d.Content = port.Path.Rewrite(d.Content, byNumber)
	}
	for _, service := range all {
		if !service.selects(d, namespace) {
			continue
		}
		service.Content = targetPorts.Rewrite(service.Content, func(port fieldpath.Found) any {
			number := byNumber(port)
			for _, workload := range all {
				if service.selects(workload, namespace) && workload.numbersOtherwise(port.Value, number) {
					return port.Value
				}
			}
			return number
		})
	}
	for name, number := range dropped {
		port := fmt.Sprintf("port %v", number)
		if d.HasSecrets {
			port = "a repeated port"
		}
		d.warnings = append(d.warnings, fmt.Sprintf("%s loses the name %q. Its probes get the number instead, "+
			"and so do this bundle's Services unless their other Pods number it otherwise; "+
			"check anything else that uses the name", port, name))
	}
}

// droppedPortNames maps each name that went in a merge of duplicate ports to its port's number.
func (d *draft) droppedPortNames() map[string]any {
	dropped := map[string]any{}
	remaining := d.inContainers(d.Content, "ports[*]")
	remains := func(field string, value any) bool {
		return slices.ContainsFunc(remaining, func(port fieldpath.Found) bool {
			return fieldpath.Get(port.Value, field) == value
		})
	}
	for _, port := range d.inContainers(d.written, "ports[*]") {
		name := fieldpath.Text(port.Value, "name")
		number, isNumber := fieldpath.Get(port.Value, "containerPort").(int64)
		if isNumber && name != "" && !remains("name", name) && remains("containerPort", number) {
			dropped[name] = number
		}
	}
	return dropped
}

// numbersOtherwise reports whether the workload gives a port's name to another number.
func (d *draft) numbersOtherwise(name, number any) bool {
	return slices.ContainsFunc(d.inContainers(d.written, "ports[*]"), func(port fieldpath.Found) bool {
		sameName := fieldpath.Text(port.Value, "name") == fieldpath.Text(name)
		return sameName && fieldpath.Get(port.Value, "containerPort") != number
	})
}

// selects reports whether d is a Service of a workload's Pods.
func (d *draft) selects(workload *draft, namespace string) bool {
	sameNamespace := d.Key.In(namespace).Namespace == workload.Key.In(namespace).Namespace
	isNeighbour := d.Key.GroupKind() == kinds.Service && sameNamespace
	return isNeighbour && kinds.Selects(d.Content, workload.Key.GroupKind(), workload.Content)
}
