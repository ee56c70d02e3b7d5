package transform

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// podPatch is the body of a pod_patch block: a part of a Pod's spec.
type podPatch map[string]any

func parsePodPatch(body any) (func(*Document) error, error) {
	patch := podPatch(fieldpath.Map(body))
	if patch == nil {
		return nil, errors.New("it must be a mapping of the fields of a Pod's spec, such as nodeSelector")
	}
	for _, wrapper := range []string{"spec", "template", "metadata"} {
		if _, found := patch[wrapper]; found {
			return nil, fmt.Errorf("a Pod's spec has no field %q; start with its own fields, such as nodeSelector. "+
				"For anything outside the Pod's spec, use patch or set", wrapper)
		}
	}
	return patch.applyTo, nil
}

func (p podPatch) applyTo(d *Document) error {
	d.mergeRepeatedEntries()
	path, found := kinds.FindPodSpec(d.kind, d.Content)
	if !found {
		return ErrNotApplicable
	}
	spec := fieldpath.Map(path.Find(d.Content)[0].Value)
	// As a Pod, so that a custom kind's containers and volumes are merged by name too.
	pod, err := strategicMerge(
		map[string]any{"apiVersion": "v1", "kind": kinds.Pod.Kind, "spec": spec},
		map[string]any{"spec": p.keepingTolerations(spec)})
	if err != nil {
		return explainMerge(err)
	}
	d.Content = path.Rewrite(d.Content, func(fieldpath.Found) any { return pod["spec"] })
	return d.checkLimits()
}

// keepingTolerations adds the patch's tolerations to the workload's own. Kubernetes gives that list no merge key,
// so a strategic merge would replace it, and take a DaemonSet off the nodes that its vendor meant it for.
func (p podPatch) keepingTolerations(spec map[string]any) map[string]any {
	added, isList := p["tolerations"].([]any)
	if !isList {
		return p
	}
	patch := maps.Clone(p)
	if len(added) == 0 { // an empty list is a common default of a variable, and must remove nothing
		delete(patch, "tolerations")
		return patch
	}
	isReplace := func(entry any) bool { return fieldpath.Text(entry, "$patch") == "replace" }
	isSuperseded := func(own any) bool {
		return slices.ContainsFunc(added, func(entry any) bool { return isReplace(entry) || sameTaint(own, entry) })
	}
	patch["tolerations"] = slices.Concat(
		slices.DeleteFunc(slices.Clone(fieldpath.List(spec, "tolerations")), isSuperseded),
		slices.DeleteFunc(slices.Clone(added), isReplace))
	return patch
}

// sameTaint reports whether two tolerations differ at most in tolerationSeconds.
func sameTaint(a, b any) bool {
	differs := func(field string) bool { return fieldpath.Text(a, field) != fieldpath.Text(b, field) }
	exists := func(toleration any) bool { return fieldpath.Text(toleration, "operator") == "Exists" }
	return !differs("key") && !differs("value") && !differs("effect") && exists(a) == exists(b)
}
