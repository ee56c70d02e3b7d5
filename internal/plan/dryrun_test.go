package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

var errInvalidSize = apierrors.NewInvalid(schema.GroupKind{Kind: "ConfigMap"}, "app",
	validation.ErrorList{validation.Required(validation.NewPath("spec", "size"), "")})

// judged writes the verdict on the last declared object, and the plan's warnings.
func judged(p *Plan) string {
	c := p.Declared[len(p.Declared)-1]
	text := verdict(c)
	if c.MayRecreate {
		text += ", may recreate"
	}
	if warnings := p.Problems(Warning, Warning); len(warnings) > 0 {
		text += "; " + withSummaries(warnings...)
	}
	return text
}

func TestWhatMakeAsksFirst(t *testing.T) {
	update, pruned := both(installed, edited), object("Namespace/old", removed)
	subjects := map[Subject]string{
		DryRun: "dry run", Difference: "difference", ServedVersions: "versions", Surroundings: "cost",
		SchemaChange: "schema",
	}
	for _, c := range []struct {
		when    string
		objects bundle
		want    string
	}{
		{"nothing changes", bundle{object(configMap, installed)}, ""},
		{"an object does", bundle{object(configMap, update), pruned}, "dry run of app"},
		{"validate is off", bundle{object(configMap, update, unvalidated)}, ""},
		{"it may be recreated", bundle{object(configMap, update, unvalidated, recreate)}, "dry run of app"},
		{"it is an apply", bundle{object(configMap, update, applying), pruned}, "cost of old"},
		{"there is no cluster", bundle{object(configMap, update, offline), pruned}, ""},
		{"it is terminating", bundle{object(configMap, update, isTerminating)}, ""},
		{"its kind is not served", bundle{object(widget, declared, notServed)}, "versions of app"},
		{"it is a twin's", bundle{object(configMap, declared, sameName, creating, applying)}, "difference of app"},
		{"an apply updates a CRD", bundle{object(crd, update, applying)}, "schema of widgets.example.com"},
		{"an apply creates one", bundle{object(crd, declared, applying)}, ""},
		{
			"its CRD is new", bundle{object(crd, declared, definesWidgets), object(widget, declared, notServed)},
			"dry run of widgets.example.com",
		},
		{
			"its Namespace is new", bundle{object(namespace, declared), object(configMap, declared)},
			"dry run of prod, dry run of app in a new namespace",
		},
	} {
		run, objects := scenario(c.objects...)
		p := Make(run, objects, NoEvidence())
		var questions []string
		for _, q := range p.Needs {
			text := subjects[q.Subject] + " of " + q.Change.ID.Name
			if q.InNewNamespace {
				text += " in a new namespace"
			}
			questions = append(questions, text)
		}
		expect(t, "when "+c.when, strings.Join(questions, ", "), c.want)
		if len(p.Needs) > 0 && p.Schedule != nil {
			t.Errorf("when %s: there is a schedule before the answers", c.when)
		}
	}
}

func TestReadingADryRun(t *testing.T) {
	forbidden := func(why string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "app", errors.New(why))
	}
	noNamespace := apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "prod")
	noAccount := forbidden("error looking up service account")
	denial := apierrors.NewBadRequest(`admission webhook "a" denied the request: spec is immutable`)
	const unchecked = "Update, may recreate; Objects could not be checked: "
	const refused = "Refuse: The cluster refuses objects: "
	for _, c := range []struct {
		answer string
		facts  facts
		result WriteResult
		want   string
	}{
		{"a warning", nil, WriteResult{Warnings: []string{"old"}}, "Update; The cluster warns: " + hookPod + ": old"},
		{"an invalid field", nil, WriteResult{Err: errInvalidSize}, refused + "...spec.size: Required value"},
		{"a quota", nil, WriteResult{Err: forbidden("exceeded quota")}, refused + "...exceeded quota"},
		{"no permission", nil, WriteResult{Err: forbidden(`User "ci" cannot patch`)}, unchecked + "...cannot patch"},
		{"a webhook that is down", nil, WriteResult{Err: errWebhookDown}, unchecked + "...guard.example.com..."},
		{"a missing ServiceAccount", nil, WriteResult{Err: noAccount}, "Update, may recreate"},
		{"a missing Namespace", nil, WriteResult{Err: noNamespace}, "Update"},
		{"one, and a denial in default", nil, WriteResult{Err: noNamespace, ErrInDefault: errDenied}, "Update"},
		{
			"one, and an invalid field in default", nil, WriteResult{Err: noNamespace, ErrInDefault: errInvalidSize},
			refused + "...Required value",
		},
		{
			"a webhook's immutable field", nil, WriteResult{Err: denial, Immutable: []string{"spec"}},
			"Recreate: spec (admission webhook...is immutable) cannot change in place",
		},
		{
			"a new Pod without its ServiceAccount", nil,
			WriteResult{Err: errInvalidSize, Immutable: []string{"spec"}, CreateErr: noAccount}, refused + "...",
		},
		{
			"the same for a hook", facts{hookOf(everyApply)},
			WriteResult{Err: errInvalidSize, Immutable: []string{"spec"}, CreateErr: noAccount}, "Recreate: ...",
		},
	} {
		p := given(Evidence{DryRuns: about(hookPod, c.result)},
			object(hookPod, installed, both(c.facts...), edited, recreate))
		expect(t, c.answer, judged(p), c.want)
	}
}

func TestImmutableFieldIsNamedAsExactlyAsTheBodyTells(t *testing.T) {
	p := given(Evidence{DryRuns: about(configMap, immutableSpec)},
		object(configMap, installed, asShown, edited, recreate))
	expect(t, "the reason", p.Declared[0].Reason, "spec (changed here: spec.size) cannot change in place")
}

func TestObjectsThatCannotBeDryRun(t *testing.T) {
	unservedAs := func(isMistaken bool) Evidence {
		why := &api.NotServedError{Kind: refOf(key(widget)).GroupVersionKind, Mistaken: isMistaken}
		return Evidence{Unserved: map[ident.Key]*api.NotServedError{
			key(widget): why, key("WIDGET.example.com/prod/app"): why,
		}}
	}
	isUnconverted := func(o *Object, _ *Run) { o.Live.Unconverted = errors.New("no conversion") }
	newCRD, fresh := object(crd, declared, definesWidgets), both(declared, notServed)
	for _, c := range []struct {
		object  string
		objects bundle
		answers Evidence
		want    string
	}{
		{"may get its CRD", bundle{object(widget, fresh)}, unservedAs(false), "Create; ...not served yet..."},
		{"has a mistaken kind", bundle{object(widget, fresh)}, unservedAs(true), "Refuse: ...check the spelling..."},
		{
			"spells its CRD's kind in capitals", bundle{newCRD, object("WIDGET.example.com/prod/app", fresh)},
			unservedAs(false), "Refuse: ...spells the kind Widget; letter case matters",
		},
		{"is of a new CRD", bundle{newCRD, object(widget, fresh)}, Evidence{}, "Create"},
		{
			"is in a version that its new CRD lacks", bundle{newCRD, object(widget, fresh, inV2)}, Evidence{},
			"Refuse: ...does not serve version v2; it serves v1",
		},
		{
			"cannot be converted", bundle{object(widget, installed, edited, isUnconverted)}, Evidence{},
			"Update; Objects could not be checked: ...no conversion",
		},
	} {
		expect(t, "an object that "+c.object, judged(given(c.answers, c.objects...)), c.want)
	}
}

func TestSecretsAreNotTriedInDefault(t *testing.T) {
	p := decide(object(configMap, declared), object(oldSecret, declared, becomesWriteOnly))
	expect(t, "may be tried", fmt.Sprint(p.Declared[0].MayBeTriedInDefault(), p.Declared[1].MayBeTriedInDefault()),
		"true false")
}

// asShown puts the document into the objects attribute, as an apply does.
func asShown(o *Object, run *Run) {
	run.Prior.Objects[o.ID.String()] = o.Desired.View.Show(o.Desired.Content, o.Desired.Content, "")
}
