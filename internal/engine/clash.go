package engine

import (
	"cmp"
	"context"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// rivalry is a place where a live field can rule a declared one out. An apply
// removes only what its own manager wrote, so there a default or someone's edit
// makes every apply of a valid document invalid.
type rivalry struct {
	path    string
	clashes func(declared, live map[string]any) bool
}

var rivalries = listRivalries()

func listRivalries() map[schema.GroupKind][]rivalry {
	all := map[schema.GroupKind][]rivalry{
		ident.Deployment:  {{"spec.strategy", hasStaleRollingUpdate}},
		ident.StatefulSet: {{"spec.updateStrategy", hasStaleRollingUpdate}},
		ident.Service:     {{"spec.ports[*]", isRenumbered("port")}},
	}
	for kind, spec := range ident.PodSpecs {
		all[kind] = append(all[kind], rivalry{spec + ".volumes[*]", hasOtherSource})
		for _, container := range []string{spec + ".containers[*].", spec + ".initContainers[*]."} {
			all[kind] = append(all[kind], rivalry{container + "env[*]", hasOtherValue}, rivalry{container + "ports[*]", isRenumbered("containerPort")})
			for _, handler := range []string{"livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"} {
				all[kind] = append(all[kind], rivalry{container + handler, hasOtherSource})
			}
		}
	}
	return all
}

func hasStaleRollingUpdate(declared, live map[string]any) bool {
	return declared["type"] != live["type"] && declared["rollingUpdate"] == nil && live["rollingUpdate"] != nil
}

// hasOtherSource is for a mapping of which only one field may be a mapping itself.
func hasOtherSource(declared, live map[string]any) bool {
	for name, value := range live {
		if fieldpath.Map(value) != nil && declared[name] == nil {
			return true
		}
	}
	return false
}

func hasOtherValue(declared, live map[string]any) bool {
	return hasOtherSource(declared, live) || hasOtherSource(fieldpath.Map(declared, "valueFrom"), fieldpath.Map(live, "valueFrom")) ||
		declared["valueFrom"] != nil && live["value"] != nil
}

// isRenumbered is for ports, which are merged by number and must differ in name.
func isRenumbered(number string) func(declared, live map[string]any) bool {
	return func(declared, live map[string]any) bool {
		return declared[number] != live[number] || cmp.Or(declared["protocol"], "TCP") != live["protocol"]
	}
}

// clash is the places of one object at which the live value is in the way.
type clash struct {
	live, content map[string]any
	places        []place
}

// place is one value in the content and its counterpart in the live object.
type place struct{ declared, live fieldpath.Found }

// clashBehind returns the clash that caused an apply of content to be refused, or nil.
func (r *run) clashBehind(ctx context.Context, it *item, content map[string]any, refusal error) *clash {
	suspects := filter(rivalries[it.id.GroupKind()], func(v rivalry) bool { return kube.Refuses(refusal, v.path) })
	if len(suspects) == 0 || it.live == nil || len(kube.ImmutableFields(refusal)) > 0 {
		return nil
	}
	live, _ := r.Cluster.Get(ctx, it.ref) // without it, the refusal stands
	c := &clash{live: live, content: content}
	for _, suspect := range suspects {
		for _, declared := range fieldpath.MustParse(suspect.path).Find(content) {
			for _, counterpart := range declared.Path.ByName(content).Find(live) {
				want, have := fieldpath.Map(declared.Value), fieldpath.Map(counterpart.Value)
				if fieldpath.Text(want, "name") == fieldpath.Text(have, "name") && suspect.clashes(want, have) {
					c.places = append(c.places, place{declared, counterpart})
				}
			}
		}
	}
	if len(c.places) == 0 {
		return nil
	}
	return c
}

// sidestep returns the content with the live values at the clash, so that a dry run can judge the rest.
func (c *clash) sidestep(content map[string]any) map[string]any {
	for _, p := range c.places {
		content = p.declared.Path.ByName(c.content).Rewrite(content, func(fieldpath.Found) any { return p.live.Value })
	}
	return content
}

// patch returns the merge patch that replaces the live values by the declared ones.
func (c *clash) patch() map[string]any {
	cleared := c.live
	for _, p := range c.places {
		cleared = p.live.Path.Rewrite(cleared, func(fieldpath.Found) any { return p.declared.Value })
	}
	before, _ := json.Marshal(c.live) // all of this is JSON data
	after, _ := json.Marshal(cleared)
	text, _ := jsonpatch.CreateMergePatch(before, after)
	var patch map[string]any
	_ = json.Unmarshal(text, &patch)
	return patch
}

// conflicts names the managers whose fields the patch removes.
func (c *clash) conflicts() []kube.Conflict {
	var conflicts []kube.Conflict
	for _, entry := range fieldset.Entries(c.live) {
		for _, p := range c.places {
			if !fieldset.Of(entry).Follow(c.live, p.live.Path).Empty() {
				conflicts = append(conflicts, kube.Conflict{Field: p.live.Path.ByName(c.live).String(), Manager: entry.Manager})
			}
		}
	}
	return conflicts
}

// clear takes the live values out of the way of the next apply.
func (r *run) clear(ctx context.Context, it *item, c *clash) error {
	if !r.config.ForceConflicts {
		if err := r.judgeConflicts(it, c.conflicts()); err != nil {
			return err
		}
	}
	_, err := r.Cluster.Patch(ctx, it.ref, it.live, r.config.FieldManager, c.patch())
	return err
}
