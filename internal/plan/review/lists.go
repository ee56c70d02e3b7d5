package review

import (
	"maps"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Lists says which entries come, go or change, in the lists whose entries Terraform pairs wrongly.
func Lists(objects []Object) Report {
	var r Report
	for _, o := range objects {
		// A CRD's versions and a binding's subjects have better reports.
		if !o.isUpdated() || o.ID.GroupKind() == kinds.CRD || grantsPermissions(o.ID.GroupKind()) {
			continue
		}
		var findings []Finding
		for _, d := range differences(o.Before, o.After) {
			if d.misleads {
				findings = append(findings, notef("%s: %s", withinPod(o, d.path), d.describe()))
			}
		}
		r = r.with(o.Name, findings...)
	}
	return r
}

// withinPod leaves the way to a Pod's spec out of a path, since nearly every line would repeat it.
func withinPod(o Object, path fieldpath.Path) string {
	return strings.TrimPrefix(path.String(), kinds.PodSpecs[o.ID.GroupKind()]+".")
}

func (d difference) describe() string {
	before, after := fieldpath.List(d.before), fieldpath.List(d.after)
	switch {
	case d.isOrder:
		return "reordered, " + briefChange(before, after)
	case d.before == nil:
		return "added" + d.summarise(d.after)
	case d.after == nil:
		return "removed" + d.summarise(d.before)
	case before != nil && after != nil:
		return describeValues(before, after)
	default:
		return briefChange(d.before, d.after)
	}
}

// summarise shows a value that comes or goes, without the name that is in its path. A container shows its image.
func (d difference) summarise(value any) string {
	if last := d.path[len(d.path)-1]; last.Kind == fieldpath.Match {
		fields := maps.Clone(fieldpath.Map(value))
		delete(fields, last.Name)
		if len(fields) == 0 {
			return ""
		} else if image := fieldpath.Text(fields, "image"); image != "" {
			return " (image " + brief(image) + ")"
		}
		value = fields
	}
	return " (" + brief(value) + ")"
}

// describeValues compares two lists whose entries have no names, such as a container's arguments.
func describeValues(before, after []any) string {
	var parts []string
	if gone := without(before, after); len(gone) > 0 {
		parts = append(parts, "loses "+briefList(gone))
	}
	if come := without(after, before); len(come) > 0 {
		parts = append(parts, "gains "+briefList(come))
	}
	if len(parts) == 0 {
		return "reordered, " + briefChange(before, after)
	}
	return strings.Join(parts, "; ")
}

func briefList(values []any) string {
	const few = 8
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = brief(value)
	}
	return report.FirstFew(texts, few)
}
