package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// Removal is a field that has left an object's document. Server-side apply alone would
// remove it only if the bundle is its one owner, so an update first takes it from the others.
type Removal struct {
	Place fieldset.Place
	// From names the other managers that lose it.
	From []string
	// Staying is what controllers keep writing of it, which is left to them.
	Staying []ControllersField
	// StaysWhole is true if that is all of it.
	StaysWhole bool
}

// ControllersField is a field that a controller owns.
type ControllersField struct {
	Place   fieldset.Place
	Manager string
}

// Removals returns the fields that leave an object with its update.
func Removals(run *Run, c Change) []Removal {
	var removals []Removal
	for _, place := range droppedFields(run, c) {
		removals = append(removals, Removal{Place: place})
	}
	if len(removals) == 0 {
		return nil
	}
	for _, entry := range c.Live.Meta.ManagedFields {
		if isOurManager(run, entry) {
			continue
		}
		owned := fieldset.Of(entry)
		for i := range removals {
			removals[i].addOwner(entry, owned)
		}
	}
	for i := range removals {
		r := &removals[i]
		if c.Autoscaler != "" && r.Place.Equal(replicas) && !r.StaysWhole { // or they would drop to 1 first
			r.Staying, r.StaysWhole = []ControllersField{{replicas, c.Autoscaler}}, true
		}
		if r.StaysWhole {
			r.From = nil
		}
	}
	return removals
}

func (r *Removal) addOwner(entry metav1.ManagedFieldsEntry, owned fieldset.Set) {
	isInjected := kinds.IsInjected(r.Place.Name()) && !kinds.IsPeoplesTool(entry.Manager)
	isListEntry := r.Place.Name() == ""
	switch {
	case !owned.Has(r.Place), slices.Contains(r.From, entry.Manager):
	case !kinds.IsController(entry) && !isInjected:
		r.From = append(r.From, entry.Manager)
	case owned.HasItself(r.Place):
		r.Staying, r.StaysWhole = append(r.Staying, ControllersField{r.Place, entry.Manager}), true
	case !isListEntry: // a list entry goes with all that is in it, and a mapping does not
		for _, leaf := range owned.Leaves(r.Place) {
			r.Staying = append(r.Staying, ControllersField{leaf, entry.Manager})
		}
	}
}

func isOurManager(run *Run, entry metav1.ManagedFieldsEntry) bool {
	isOurName := entry.Manager == run.Config.FieldManager || entry.Manager == run.Prior.Config.FieldManager
	return isOurName && entry.Subresource == ""
}

// droppedFields returns what the bundle has applied to an object, and no longer declares. managedFields know that
// only of the fields that the bundle still owns. Those that someone has taken are known from the previous document.
func droppedFields(run *Run, c Change) []fieldset.Place {
	if c.Intent() != Update || c.Desired.Withheld() {
		return nil
	}
	entries := c.Live.Meta.ManagedFields
	shape := fieldset.Of(entries...)
	applied := fieldset.Of(slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		return !isOurManager(run, entry) || entry.Operation != metav1.ManagedFieldsOperationApply
	})...)
	if previous := run.Previous[c.entry().Key]; previous != nil {
		applied = applied.Union(fieldset.OfDocument(asApplied(previous, previous.Enforced(previous.Content)), shape))
	}

	declared := asApplied(c.Desired, c.Desired.Content)
	splits := func(mapping fieldset.Place) bool { return isShared(mapping) || holdsIgnored(c.Desired, mapping) }
	places := slices.DeleteFunc(applied.Undeclared(declared, splits), func(place fieldset.Place) bool {
		// It was declared empty, as in `resources: {}`, and what others have put into it was never ours.
		return place.Name() != "" && isLeaf(applied, place) && !isLeaf(shape, place)
	})
	for _, place := range c.entry().Dropped {
		if !slices.ContainsFunc(places, place.Equal) {
			places = append(places, place)
		}
	}
	return slices.DeleteFunc(places, func(place fieldset.Place) bool {
		return isDeclared(c.Desired, place) || isIgnored(c.Desired, place) || isBookkeeping(place)
	})
}

// isLeaf reports whether a set owns nothing below a place.
func isLeaf(set fieldset.Set, place fieldset.Place) bool {
	leaves := set.Leaves(place)
	return len(leaves) == 0 || leaves[0].Equal(place)
}

// isShared reports whether a mapping holds entries that have nothing to do with each other,
// as labels, annotations and a ConfigMap's data do. Dropping ours says nothing about those of others.
func isShared(mapping fieldset.Place) bool {
	return len(mapping) <= 1 || mapping.Name() == "metadata" || mapping.Parent().Name() == "metadata"
}

func isDeclared(desired *input.Object, place fieldset.Place) bool {
	return place.In(desired.Content) || place.In(asApplied(desired, desired.Content))
}

func asApplied(o *input.Object, content map[string]any) map[string]any {
	return kinds.AsApplied(o.Key.GroupKind(), content)
}

func isIgnored(desired *input.Object, place fieldset.Place) bool {
	return slices.ContainsFunc(desired.Ignored, place.IsWithin)
}

func holdsIgnored(desired *input.Object, place fieldset.Place) bool {
	return slices.ContainsFunc(desired.Ignored, place.Holds)
}

// isBookkeeping reports whether a field names the object or ties it to a bundle.
func isBookkeeping(place fieldset.Place) bool {
	return marks.IsOurs(place.Name()) || place.String() == "metadata.namespace"
}

// refuseTakenRemovals holds to force_conflicts = false, under which no field is taken from another manager.
func refuseTakenRemovals(run *Run, c Change) Change {
	if run.Config.ForceConflicts {
		return c
	}
	for _, removal := range Removals(run, c) {
		for _, manager := range removal.From {
			field := Describe(run, c.Object, removal.Place)
			why := Conflicting.Errorf("%s: %s has left the body, and belongs to %s", c, field, manager)
			c = c.refuseAs(StopsFinishedBundle, why)
		}
	}
	return c
}

// sensitivePaths returns what the old or the new sensitive_fields name in an object.
func sensitivePaths(run *Run, o Object) []fieldpath.Path {
	paths := slices.Concat(run.Config.Sensitive, run.Prior.Config.Sensitive).Parsed(o.PatternKey)
	for _, document := range []*input.Object{o.Desired, run.Previous[o.entry().Key]} {
		paths = append(paths, document.VarFields()...)
	}
	return paths
}

// concealedPlace returns a place without the keys of list entries that the old or the new configuration masks.
func concealedPlace(run *Run, o Object, place fieldset.Place) fieldset.Place {
	paths := sensitivePaths(run, o)
	if o.isOrWasWriteOnly() {
		paths = append(paths, fieldpath.Path{}) // the whole object
	}
	return place.Concealing(paths)
}

// Describe names a place in an object, without its secrets.
func Describe(run *Run, o Object, place fieldset.Place) string {
	return o.Redact(concealedPlace(run, o, place).String())
}

// fieldsToRemember returns what the retry of an update must remove. Private state holds no masked value.
func fieldsToRemember(run *Run, c Change) []fieldset.Place {
	c.Action = Update // even if this apply has gone on to recreate the object, the next may not
	return slices.DeleteFunc(droppedFields(run, c), func(place fieldset.Place) bool {
		return !concealedPlace(run, c.Object, place).Equal(place)
	})
}

// fieldsToLeave returns the fields that have left the document, and that an update must leave in place.
func (c Change) fieldsToLeave() []fieldset.Place {
	if c.Autoscaler == "" || c.Intent() != Update {
		return nil
	}
	return []fieldset.Place{replicas}
}

// fieldsToTake returns the fields that an update must be the one owner of, so that it removes them.
func fieldsToTake(run *Run, c Change) []fieldset.Place {
	var places []fieldset.Place
	for _, removal := range Removals(run, c) {
		if !removal.StaysWhole {
			places = append(places, removal.Place)
		}
	}
	for _, field := range revertedFields(run, c.Object) {
		places = append(places, field.Place)
	}
	return places
}

// refusePatchedFields keeps a bundle from writing a field that a kubeyaml_patch has set. It goes by
// managedFields, since the server sees no conflict in an equal value, and none at all in a forced apply.
func refusePatchedFields(run *Run, c Change) Change {
	if !c.Live.Exists() || c.Live.Terminating() || !c.Intent().Applies() {
		return c
	}
	for _, entry := range c.Live.Meta.ManagedFields {
		name, isPatch := kinds.PatchOf(entry.Manager)
		if !isPatch {
			continue
		}
		for _, place := range fieldset.Of(entry).Values() {
			if isDeclared(c.Desired, place) && !isIgnored(c.Desired, place) {
				c = c.refuse(Patched.Errorf("%s: %s is declared by bundle %q, and is set by patch %q",
					c, Describe(run, c.Object, place), run.Config.Name, name))
			}
		}
	}
	return c
}

var replicas = fieldset.PlaceOf(nil, fieldpath.MustParse("spec.replicas"))

// DropsReplicas reports whether spec.replicas has left the document of an existing object.
func (o Object) DropsReplicas() bool {
	if o.Desired == nil || o.Desired.Withheld() || !o.Live.Exists() || replicas.In(o.Desired.Content) {
		return false
	}
	mayScale := kinds.IsWorkload(o.Kind()) || !kinds.BuiltIn(o.ID.Group)
	if !mayScale || !fieldset.Of(o.Live.Meta.ManagedFields...).Has(replicas) {
		return false
	}
	stored := o.stored()
	return stored == nil || replicas.In(stored.Content) || slices.ContainsFunc(o.entry().Dropped, replicas.Equal)
}

// UnknownAutoscaler is the Autoscaler of an object in a namespace where the user may not list them.
// The replicas then stay, since a workload that drops to one Pod is the worse mistake.
const UnknownAutoscaler = "any HorizontalPodAutoscaler that you may not list"

// AutoscalerOf names the declared or live autoscaler that is to set an object's replicas, or returns "".
// The live ones are from its namespace. One of the bundle counts as it is declared, and not at all if it is leaving.
func AutoscalerOf(target Object, objects []Object, live []map[string]any) string {
	candidates := map[ident.Key]map[string]any{}
	for _, autoscaler := range live {
		key := ident.Key{Group: kinds.HorizontalPodAutoscaler.Group, Kind: kinds.HorizontalPodAutoscaler.Kind}
		key.Namespace, key.Name = target.ID.Namespace, ident.Of(autoscaler).Name
		candidates[key] = autoscaler
	}
	for _, o := range objects {
		delete(candidates, o.ID)
		if o.Desired != nil && o.ID.Namespace == target.ID.Namespace {
			candidates[o.ID] = o.Desired.Content
		}
	}
	var names []string
	for key, autoscaler := range candidates {
		kind, name := kinds.ScaleTarget(key.GroupKind(), autoscaler)
		if kind == target.ID.Kind && name == target.ID.Name {
			names = append(names, key.Kind+"/"+key.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}
