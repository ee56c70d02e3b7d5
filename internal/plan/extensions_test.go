package plan

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

func TestWhichValuesKeepAdditions(t *testing.T) {
	selects := func(app string) map[string]any { return fromYAML("spec: {selector: {app: " + app + "}}") }
	owns := func(manager, fields string) fact {
		return func(o *Object, _ *Run) {
			o.Live.Meta.ManagedFields = append(o.Live.Meta.ManagedFields, metav1.ManagedFieldsEntry{
				Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: metav1.NewFieldsV1(fields),
			})
		}
	}
	const whole = `{"f:spec": {"f:selector": {}}}`
	byController := owns("rollouts-controller", whole)
	byBundle := owns("kubeyaml", `{"f:spec": {"f:selector": {}}, "f:metadata": {"f:labels": {"f:kubeyaml/id": {}}}}`)
	marked := func(o *Object, _ *Run) { o.Live.Meta.Annotations[marks.ExtendedAnnotation] = "spec.selector" }
	hasSecrets := func(o *Object, _ *Run) { o.Desired.HasSecrets = true }
	afterFailure := func(o *Object, run *Run) {
		o.Recorded.Extended = extensionsToRemember(run, Change{Object: *o, ContentChanged: true})
		o.Recorded.Pending, run.Previous[o.ID] = true, o.Desired
	}
	const old = "[{spec.selector map[app:old] <nil>}]"
	for _, c := range []struct {
		what  string
		facts facts
		want  string
	}{
		{"a controller's", facts{byController}, old},
		{"a person's", facts{owns("kubectl-edit", whole)}, "[]"},
		{"an installer's", facts{owns("kustomize-controller", whole)}, "[]"},
		{"one that is merged by key", facts{byController, owns("x", `{"f:spec": {"f:selector": {"f:a": {}}}}`)}, "[]"},
		{"the bundle's", facts{byBundle}, "[]"},
		{"the bundle's, with an addition", facts{byBundle, marked}, old},
		{"one that a person has edited since", facts{owns("kubectl-edit", whole), marked}, "[]"},
		{"in a retry", facts{byController, afterFailure}, "[{spec.selector map[app:old] map[app:new]}]"},
		{"in a retry with secrets", facts{byController, hasSecrets, afterFailure}, "[]"},
	} {
		p := decide(object(configMap, installed, declaredBefore(selects("old")), declares(selects("new")),
			both(c.facts...)))
		expect(t, c.what, fmt.Sprint(extensionsOf(p.Run, p.Declared[0])), c.want)
	}
}
