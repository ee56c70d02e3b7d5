package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

// This file is about the few changes whose outcome depends on another object.

var replicas = fieldset.PlaceOf(nil, fieldpath.MustParse("spec.replicas"))

// stored returns the object's document in the prior state, or nil.
func (o Object) stored() *bundle.Object {
	if o.Stored == nil || o.Recorded == nil {
		return nil
	}
	return o.Stored()[o.Recorded.Key]
}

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
		if delete(candidates, o.ID); o.Desired != nil && o.ID.Namespace == target.ID.Namespace {
			candidates[o.ID] = o.Desired.Content
		}
	}
	var names []string
	for key, autoscaler := range candidates {
		if kind, name := kinds.ScaleTarget(key.GroupKind(), autoscaler); kind == target.ID.Kind && name == target.ID.Name {
			names = append(names, key.Kind+"/"+key.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

// Allocations returns the values in an object or a document that no other object of its kind can hold at once.
func Allocations(key ident.Key, object map[string]any) []fieldpath.Found {
	var all []fieldpath.Found
	for _, path := range kinds.Allocations[key.GroupKind()] {
		all = append(all, fieldpath.MustParse(path).Find(object)...)
	}
	return slices.DeleteFunc(all, func(found fieldpath.Found) bool { return !kinds.IsAllocated(found.Value) })
}

func sharedAllocation(key ident.Key, wanted, held map[string]any) (fieldpath.Path, bool) {
	for _, want := range Allocations(key, wanted) {
		if slices.ContainsFunc(Allocations(key, held), func(h fieldpath.Found) bool { return h.Value == want.Value }) {
			return want.Path, true
		}
	}
	return nil, false
}

// Displaced is an object of the bundle that holds a value which another one is to get, such as a node port.
type Displaced struct {
	Change
	// Held is the object with that value, and Field is where the other one declares it.
	Held  map[string]any
	Field fieldpath.Path
}

// Displaced returns the objects that have to be pruned or updated before a change can be written.
func (s Set) Displaced(c Change) []Displaced {
	if !c.Intent().Applies() || len(Allocations(c.ID, c.Desired.Content)) == 0 {
		return nil
	}
	var displaced []Displaced
	for _, other := range s.All() {
		var held map[string]any
		switch {
		case other.Kind() != c.Kind() || other.ID == c.ID:
		case other.Intent() == Delete:
			held = other.Whole
		case other.Intent() == Update && other.stored() != nil:
			_, keepsIt := sharedAllocation(c.ID, c.Desired.Content, other.Desired.Content)
			if !keepsIt && !isSwap(c, other) {
				held = other.stored().Content
			}
		}
		if field, found := sharedAllocation(c.ID, c.Desired.Content, held); found {
			displaced = append(displaced, Displaced{other, held, field})
		}
	}
	return displaced
}

// isSwap reports whether the other object is to get a value of c too. No order can do that.
func isSwap(c, other Change) bool {
	if c.stored() == nil {
		return false
	}
	_, found := sharedAllocation(c.ID, other.Desired.Content, c.stored().Content)
	return found
}

// guardDisplacements refuses to prune an object before its replacement exists, unless recreate allows that gap.
func (s *Set) guardDisplacements() {
	for i, c := range s.Declared {
		for _, old := range s.Displaced(c) {
			switch recreate := s.Policy.Config.Recreate; {
			case old.Desired != nil:
			case recreate.Matches(c.PatternKey), recreate.Matches(old.PatternKey):
				s.Declared[i] = s.Declared[i].warn(PrunedFirst.Errorf("%s: its %s goes to %s", old.Name(), old.Field, c.Name()))
			default:
				s.Declared[i] = s.Declared[i].refuse(StillHeld.Errorf("%s: its %s is held by %s; allow it with recreate = [%q]",
					c, old.Field, old.Name(), c.Desired.Key))
			}
		}
	}
}

// HasWebhook reports whether the object is an existing configuration of the named admission webhook.
func (o Object) HasWebhook(name string) bool {
	if !kinds.IsWebhookConfiguration(o.Kind()) || !o.Live.Exists() {
		return false
	}
	hasName := func(webhook any) bool { return fieldpath.Text(webhook, "name") == name }
	return slices.ContainsFunc([]*bundle.Object{o.Desired, o.stored()}, func(document *bundle.Object) bool {
		return document != nil && slices.ContainsFunc(fieldpath.List(document.Content, "webhooks"), hasName)
	})
}

// WithWebhook returns the changes to the existing configurations of an admission webhook.
func WithWebhook(name string, changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !c.HasWebhook(name) })
}

var webhookServices = fieldpath.MustParse("webhooks[*].clientConfig.service")

// servesWebhook reports whether a workload is behind the Service of one of the bundle's admission webhooks.
func (s Set) servesWebhook(workload Change) bool {
	declared := s.indexOf(s.Declared)
	for _, c := range s.Declared {
		for _, found := range webhookServices.Find(c.Desired.Content) {
			key := ident.Key{Kind: kinds.Service.Kind, Namespace: workload.ID.Namespace}
			key.Name = fieldpath.Text(found.Value, "name")
			i, isDeclared := declared.find(key)
			if isDeclared && kinds.Selects(s.Declared[i].Desired.Content, workload.Kind(), workload.Desired.Content) {
				return true
			}
		}
	}
	return false
}
