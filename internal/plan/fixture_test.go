package plan

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// The tables describe an object as a key and a list of facts. The bundle is "shop", with the id "ours", and its last
// apply was complete. An object's UID is its key.

type fact func(*Object, *Policy)

type facts []fact

type described struct {
	key   string
	facts facts
}

func object(key string, all ...fact) described { return described{key, all} }

const configMap = "ConfigMap/prod/app"

func scenario(descriptions ...described) (Policy, []Object) {
	config := input.Config{Name: "shop", FieldManager: "kubeyaml", ForceConflicts: true, Validate: true, Wait: true}
	config.Namespace = "prod"
	policy := Policy{
		Config:   config,
		Prior:    State{ID: "ours", Config: config, Complete: true, Objects: map[string]string{}},
		Previous: map[ident.Key]*input.Object{},
	}
	var objects []Object
	for _, d := range descriptions {
		o := Object{ID: key(d.key), PatternKey: key(d.key)}
		o.Live = refOf(o.ID).Observed(nil)
		for _, f := range d.facts {
			f(&o, &policy)
		}
		objects = append(objects, o)
	}
	link(objects)
	return policy, objects
}

func decide(descriptions ...described) Set { return Decide(scenario(descriptions...)) }

func key(text string) ident.Key {
	parsed, err := ident.ParseKey(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func patterns(text string) ident.Patterns {
	pattern, err := ident.ParsePattern(text)
	if err != nil {
		panic(err)
	}
	return ident.Patterns{pattern}
}

func refOf(id ident.Key) api.Ref {
	resource := api.Resource{Plural: strings.ToLower(id.Kind) + "s", Namespaced: id.Namespace != ""}
	resource.GroupVersionKind = id.GroupKind().WithVersion("v1")
	return resource.In(id.Namespace).Named(id.Name)
}

func document(id ident.Key) *input.Object {
	return &input.Object{Key: id, Version: "v1", Content: map[string]any{
		"apiVersion": strings.TrimPrefix(id.Group+"/v1", "/"), "kind": id.Kind, "spec": map[string]any{"size": 1},
	}}
}

func both(all ...fact) fact {
	return func(o *Object, p *Policy) {
		for _, f := range all {
			f(o, p)
		}
	}
}

// What the body says.

func declared(o *Object, _ *Policy) { o.Desired = document(o.ID) }
func edited(o *Object, _ *Policy)   { o.Desired.Content = with(o.Desired.Content, 2, "size") }
func masked(o *Object, _ *Policy)   { o.Desired.Masked = true }
func withheld(o *Object, _ *Policy) { o.Desired.Content = nil }

func sizeIgnored(o *Object, _ *Policy) {
	o.Desired.Ignored = []fieldpath.Path{fieldpath.MustParse("spec.size")}
}

func sizeWasIgnored(o *Object, p *Policy) { sizeIgnored(&Object{Desired: p.Previous[o.ID]}, p) }

func with(content map[string]any, value any, field string) map[string]any {
	return fieldpath.With(content, value, "spec", field)
}

func writeOnly(o *Object, p *Policy) {
	if o.Desired != nil {
		o.Desired.WriteOnly = true
	}
	o.Recorded.WriteOnly = true
	delete(p.Previous, o.ID)
}

func selfDeleting(o *Object, p *Policy) {
	o.Desired.Content = with(o.Desired.Content, 0, "ttlSecondsAfterFinished")
	p.Previous[o.ID].Content, o.Recorded.SelfDeleting = o.Desired.Content, true
}

func dependsOn(other string) fact {
	return func(o *Object, _ *Policy) {
		if o.Desired != nil {
			o.Desired.DependsOn = []ident.Key{key(other)}
		} else {
			o.Recorded.DependsOn = []ident.Key{key(other)}
		}
	}
}

func definesWidgets(o *Object, _ *Policy) {
	content := with(o.Desired.Content, "example.com", "group")
	o.Desired.Content = with(content, map[string]any{"kind": "Widget"}, "names")
}

// What the state says.

func recorded(o *Object, p *Policy) {
	o.Recorded = &inventory.Entry{
		Key: o.ID, Namespace: o.ID.Namespace, Version: "v1", UID: types.UID(o.ID.String()), Stamp: "7",
	}
	p.Previous[o.ID], p.Prior.Objects[o.ID.String()] = document(o.ID), "as before"
}

func imported(o *Object, p *Policy) {
	recorded(o, p)
	o.Recorded.Imported = true
}

func pending(o *Object, _ *Policy)    { o.Recorded.Pending = true }
func drifted(o *Object, _ *Policy)    { o.Recorded.Drift = inventory.Changed }
func missed(o *Object, _ *Policy)     { o.Recorded.Drift = inventory.Missing }
func keptBefore(o *Object, _ *Policy) { o.Recorded.Keep = true }
func incomplete(_ *Object, p *Policy) { p.Prior.Complete = false }

// What the cluster says.

func exists(o *Object, _ *Policy) {
	o.Live = o.Live.Ref.Observed(&api.Meta{ObjectMeta: metav1.ObjectMeta{
		UID: types.UID(o.ID.String()), ResourceVersion: "7",
		Labels: map[string]string{}, Annotations: map[string]string{},
	}})
}

func markedBy(id, name string) fact {
	return func(o *Object, p *Policy) {
		exists(o, p)
		o.Live.Meta.Labels[marks.IDLabel], o.Live.Meta.Annotations[marks.NameAnnotation] = id, name
		o.Live.Meta.ManagedFields = []metav1.ManagedFieldsEntry{{
			Manager: "kubeyaml", Operation: metav1.ManagedFieldsOperationApply,
			FieldsV1: metav1.NewFieldsV1(`{"f:metadata": {"f:annotations": {"f:kubeyaml/bundle": {}}}}`),
		}}
	}
}

var (
	ours      = markedBy("ours", "shop")
	sameName  = markedBy("earlier", "shop")
	released  = markedBy("", "shop")
	others    = markedBy("theirs", "billing")
	installed = both(declared, recorded, ours)
	removed   = both(recorded, ours)
)

func replaced(o *Object, _ *Policy)    { o.Live.Meta.UID = "another" }
func touched(o *Object, _ *Policy)     { o.Live.Meta.ResourceVersion = "8" }
func terminating(o *Object, _ *Policy) { o.Live.Meta.DeletionTimestamp = new(metav1.Now()) }
func helmKeeps(o *Object, _ *Policy)   { o.Live.Meta.Annotations[helmPolicy] = "keep" }
func unfinished(o *Object, p *Policy) {
	sameName(o, p)
	p.Unfinished = []string{"earlier"}
}

func successor(id string) fact {
	return func(o *Object, _ *Policy) { o.Live.Meta.Labels[marks.SuccessorLabel] = id }
}

// succeeded is an object that the bundle has labelled itself as the successor of.
func succeeded(o *Object, p *Policy) {
	both(recorded, sameName, successor("ours"))(o, p)
	o.Recorded.Predecessor = "earlier"
}

func notServed(o *Object, _ *Policy)  { o.Live = api.Observation{Presence: api.NotServed} }
func unobserved(o *Object, _ *Policy) { o.Live = api.Observation{} }
func unreadable(o *Object, _ *Policy) { o.Live = api.Observation{Err: errors.New("no answer")} }

// What the arguments say.

func adopt(a input.Adopt) fact      { return func(_ *Object, p *Policy) { p.Config.Adopt = a } }
func keep(_ *Object, p *Policy)     { p.Config.Keep = patterns("*/app") }
func recreate(_ *Object, p *Policy) { p.Config.Recreate = patterns("*") }
func renamed(_ *Object, p *Policy)  { p.Config.Name = "store" }

func forceDestroy(_ *Object, p *Policy) { p.Config.ForceDestroy = true }
func destroying(_ *Object, p *Policy)   { p.Verb = Destroying }
func creating(_ *Object, p *Policy)     { p.Verb, p.Prior.Complete = Creating, false }
func applying(_ *Object, p *Policy)     { p.Phase = Applying }

// verdict writes a change as the tables do: its action, then its reason or its refusals.
func verdict(c Change) string {
	parts := []string{c.Action.String()}
	if c.Reason != "" && c.Action != Refuse {
		parts = append(parts, c.Reason)
	}
	for _, refusal := range c.Refusals {
		parts = append(parts, refusal.Summary, refusal.Error())
	}
	return strings.Join(parts, ": ")
}

// expect compares a text with a pattern in which "..." stands for anything.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
	if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(got) {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func verdicts(changes []Change) string {
	var all []string
	for _, c := range changes {
		all = append(all, verdict(c))
	}
	return strings.Join(all, " | ")
}
