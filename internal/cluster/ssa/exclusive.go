package ssa

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// fieldCollision holds the live fields, or obstacles, that cannot be set beside declared ones; see kinds.Exclusive.
type fieldCollision struct {
	live      map[string]any
	obstacles []fieldpath.Path // in live
	mappings  []collidingMapping
}

// collidingMapping is a mapping that holds an obstacle.
type collidingMapping struct {
	path           fieldpath.Path // by name, so that it leads there in the document and in the live object
	fields         []string
	declared, live map[string]any
}

// collisionBehind returns the collision that caused an apply of content to be refused, or nil.
func (o Object) collisionBehind(ctx context.Context, content map[string]any, refusal error) *fieldCollision {
	suspects := slices.DeleteFunc(slices.Clone(kinds.ExclusiveFields[o.Ref.GroupKind()]), func(e kinds.Exclusive) bool {
		return !mayExplain(e, refusal)
	})
	if len(suspects) == 0 || o.Live == nil || len(api.ImmutableFields(refusal)) > 0 {
		return nil
	}
	live, _ := o.Cluster.Get(ctx, o.Ref) // If this fails, no collision is found and the refusal is reported.
	c := &fieldCollision{live: live}
	for _, suspect := range suspects {
		for _, found := range fieldpath.MustParse(suspect.Path).Find(content) {
			path, declared := found.Path.ByName(content), fieldpath.Map(found.Value)
			for _, counterpart := range path.Find(live) {
				if fields, obstacles := findObstacles(suspect, declared, counterpart); len(obstacles) > 0 {
					mapping := collidingMapping{path, fields, declared, fieldpath.Map(counterpart.Value)}
					c.obstacles, c.mappings = append(c.obstacles, obstacles...), append(c.mappings, mapping)
				}
			}
		}
	}
	if len(c.obstacles) == 0 || slices.ContainsFunc(fieldpath.FindAll(o.Ignored, live), c.isObstacle) {
		return nil
	}
	return c
}

func mayExplain(e kinds.Exclusive, refusal error) bool {
	if len(e.Fields) == 1 {
		return api.Refuses(refusal, e.Path+"."+e.Fields[0])
	}
	return api.Refuses(refusal, e.Path)
}

// findObstacles compares one declared mapping with the live one. It returns the fields
// that must change together, and the paths in the live object that must go.
func findObstacles(e kinds.Exclusive, declared map[string]any, at fieldpath.Found) ([]string, []fieldpath.Path) {
	live, fields := fieldpath.Map(at.Value), e.Fields
	if fields == nil {
		fields = slices.AppendSeq(slices.Collect(maps.Keys(declared)), maps.Keys(live))
		fields = slices.DeleteFunc(fields, func(name string) bool { return name == "name" })
	}
	declaresOne := slices.ContainsFunc(fields, func(name string) bool { return declared[name] != nil })
	var obstacles []fieldpath.Path
	switch {
	case fieldpath.Text(declared, "name") != fieldpath.Text(live, "name"):
	case e.PortNumber != "":
		protocol := cmp.Or(declared["protocol"], kinds.DefaultProtocol)
		if declared[e.PortNumber] != live[e.PortNumber] || protocol != live["protocol"] {
			obstacles = []fieldpath.Path{at.Path}
		}
	case len(e.Fields) == 1, declaresOne:
		for _, name := range fields {
			if declared[name] == nil && live[name] != nil {
				obstacles = append(obstacles, at.Path.Field(name))
			}
		}
	}
	return fields, obstacles
}

func (c *fieldCollision) isObstacle(f fieldpath.Found) bool {
	return slices.ContainsFunc(c.obstacles, func(path fieldpath.Path) bool { return slices.Equal(path, f.Path) })
}

// with returns an object in which each colliding mapping has the fields of one side, the declared or the live.
func (c *fieldCollision) with(object map[string]any, side func(collidingMapping) map[string]any) map[string]any {
	for _, mapping := range c.mappings {
		object = mapping.path.Rewrite(object, func(f fieldpath.Found) any {
			fields := maps.Clone(fieldpath.Map(f.Value))
			for _, name := range mapping.fields {
				fields[name] = side(mapping)[name]
				if fields[name] == nil {
					delete(fields, name)
				}
			}
			return fields
		})
	}
	return object
}

// withLiveValues returns a document that leaves the collision as it is, so that a dry run can judge the rest.
func (c *fieldCollision) withLiveValues(content map[string]any) map[string]any {
	return c.with(content, func(m collidingMapping) map[string]any { return m.live })
}

// resolved returns the live object with the declared side of the collision, so that a dry run can judge that too.
func (c *fieldCollision) resolved() map[string]any {
	return c.with(c.live, func(m collidingMapping) map[string]any { return m.declared })
}

// conflicts names the managers that own an obstacle.
func (c *fieldCollision) conflicts() []api.Conflict {
	var conflicts []api.Conflict
	for _, entry := range fieldset.Entries(c.live) {
		for _, obstacle := range c.obstacles {
			if !fieldset.Of(entry).Follow(c.live, obstacle).Empty() {
				field := obstacle.ByName(c.live).String()
				conflicts = append(conflicts, api.Conflict{Field: field, Manager: entry.Manager})
			}
		}
	}
	return conflicts
}

// places returns the obstacles as managedFields name them.
func (c *fieldCollision) places() (places []fieldset.Place) {
	for _, obstacle := range c.obstacles {
		places = append(places, fieldset.PlaceOf(c.live, obstacle))
	}
	return places
}
