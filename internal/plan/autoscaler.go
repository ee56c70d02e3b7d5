package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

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
