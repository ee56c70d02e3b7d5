package engine

import (
	"context"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// clash is what stands in the way of one object's apply.
type clash struct {
	live   map[string]any
	rivals []fieldpath.Path // in live
	places []place
}

// place is a mapping that holds a rival.
type place struct {
	path           fieldpath.Path // by name, so that it leads there in the document and in the live object
	fields         []string
	declared, live map[string]any
}

// clashBehind returns the clash that caused an apply of content to be refused, or nil.
func (r *run) clashBehind(ctx context.Context, it *item, content map[string]any, refusal error) *clash {
	suspects := filter(rivalries[it.id.GroupKind()], func(v rivalry) bool { return v.mayExplain(refusal) })
	if len(suspects) == 0 || it.live == nil || len(kube.ImmutableFields(refusal)) > 0 {
		return nil
	}
	live, _ := r.Cluster.Get(ctx, it.ref) // without it, the refusal stands
	c := &clash{live: live}
	for _, suspect := range suspects {
		for _, declared := range fieldpath.MustParse(suspect.path).Find(content) {
			path := declared.Path.ByName(content)
			for _, counterpart := range path.Find(live) {
				if fields, rivals := suspect.contest(fieldpath.Map(declared.Value), counterpart); len(rivals) > 0 {
					c.rivals = append(c.rivals, rivals...)
					c.places = append(c.places, place{path, fields, fieldpath.Map(declared.Value), fieldpath.Map(counterpart.Value)})
				}
			}
		}
	}
	if len(c.rivals) == 0 || slices.ContainsFunc(r.config.Ignored.Of(r.patternKey(it)), c.wouldRemove) {
		return nil
	}
	return c
}

// wouldRemove reports whether a field path leads to a rival.
func (c *clash) wouldRemove(path string) bool {
	return slices.ContainsFunc(fieldpath.MustParse(path).Find(c.live), func(f fieldpath.Found) bool {
		return slices.ContainsFunc(c.rivals, func(rival fieldpath.Path) bool { return slices.Equal(rival, f.Path) })
	})
}

// with returns an object that has one side's fields at every place.
func (c *clash) with(object map[string]any, side func(place) map[string]any) map[string]any {
	for _, p := range c.places {
		object = p.path.Rewrite(object, func(f fieldpath.Found) any {
			fields := maps.Clone(fieldpath.Map(f.Value))
			for _, name := range p.fields {
				if fields[name] = side(p)[name]; fields[name] == nil {
					delete(fields, name)
				}
			}
			return fields
		})
	}
	return object
}

// sidestep returns a document that leaves the clash as it is, so that a dry run can judge the rest.
func (c *clash) sidestep(content map[string]any) map[string]any {
	return c.with(content, func(p place) map[string]any { return p.live })
}

// patch returns what sidestep leaves out as a merge patch, so that a dry run can judge that too.
func (c *clash) patch() (patch map[string]any) {
	before, _ := json.Marshal(c.live) // all of this is JSON data
	after, _ := json.Marshal(c.with(c.live, func(p place) map[string]any { return p.declared }))
	text, _ := jsonpatch.CreateMergePatch(before, after)
	_ = json.Unmarshal(text, &patch)
	return patch
}

// conflicts names the managers that own a rival.
func (c *clash) conflicts() []kube.Conflict {
	var conflicts []kube.Conflict
	for _, entry := range fieldset.Entries(c.live) {
		for _, rival := range c.rivals {
			if !fieldset.Of(entry).Follow(c.live, rival).Empty() {
				conflicts = append(conflicts, kube.Conflict{Field: rival.ByName(c.live).String(), Manager: entry.Manager})
			}
		}
	}
	return conflicts
}

// claimRivals makes the bundle the only owner of the rivals. That changes no value, and the next
// apply removes them in the same write as all else, so no Pod ever runs half of an update.
func (r *run) claimRivals(ctx context.Context, it *item, c *clash) error {
	if !r.config.ForceConflicts {
		if err := r.judgeConflicts(it, c.conflicts()); err != nil {
			return err
		}
	}
	rivals, entries := fieldset.At(c.live, c.rivals), slices.Clone(it.live.ManagedFields)
	for i, entry := range entries {
		fields := fieldset.Of(entry).Without(rivals)
		if fieldset.AppliedBy(entry, r.config.FieldManager) {
			fields = fields.Union(rivals)
		}
		text, err := fields.MarshalJSON()
		if err != nil {
			return err
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(text))
	}
	return r.patch(ctx, it, fieldpath.With(nil, entries, "metadata", "managedFields"))
}
