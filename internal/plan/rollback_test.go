package plan

import (
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// rollingBack makes the run a rollback, of an update that has not touched the object.
func rollingBack(_ *Object, run *Run) {
	if run.rollback == nil {
		run.rollback = &rollback{touched: map[ident.Key]bool{}, created: map[ident.Key]bool{}}
	}
}

func wasUpdated(o *Object, run *Run) {
	rollingBack(o, run)
	run.rollback.touched[o.ID] = true
}

func wasCreated(o *Object, run *Run) {
	wasUpdated(o, run)
	run.rollback.created[o.ID] = true
}

func TestWhatARollbackLeaves(t *testing.T) {
	const (
		claim = "PersistentVolumeClaim/prod/app"
		crd   = "CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com"
	)
	for _, c := range []struct {
		name, key string
		facts     facts
		want      string
	}{
		{"was updated", configMap, facts{installed, edited, wasUpdated}, "Update"},
		{"was never reached", configMap, facts{installed, edited, rollingBack}, "Leave"},
		{"was pruned", configMap, facts{declared, wasUpdated}, "Create"},
		{"is new", configMap, facts{removed, wasCreated}, "Delete"},
		{"was waiting for an earlier prune", configMap, facts{removed, rollingBack}, "Leave"},
		{"was adopted", configMap, facts{removed, wasUpdated}, "Leave: it was there before the update"},
		{"is new and kept", configMap, facts{removed, wasCreated, keptBefore}, "Leave: keep names it"},
		{"is write-only", configMap, facts{installed, writeOnly, wasUpdated}, "Leave: it is write-only..."},
		{"is new data", claim, facts{removed, wasCreated}, "Leave: it holds data"},
		{"is data that has grown", claim, facts{installed, edited, wasUpdated}, "Leave: it holds data"},
		{"is data that was only relabelled", claim, facts{installed, wasUpdated}, "None"},
		{"is a new CRD", crd, facts{removed, wasCreated}, "Leave: it is a CRD..."},
	} {
		expect(t, c.name, verdicts(planOf(object(c.key, c.facts...)).Changes), c.want)
	}
	p := planOf(object("Namespace/prod", removed, wasCreated), object(claim, removed, wasCreated))
	expect(t, "a new Namespace with data", strings.Join(p.DescribeRollback(nil), " | "),
		"Namespace/prod: not rolled back: "+claim+" needs it | "+claim+": not rolled back: it holds data")
}

func TestRollbackLeavesTheWebhookOfACRD(t *testing.T) {
	converted := func(o *Object, run *Run) {
		service := map[string]any{"namespace": "prod", "name": "convert"}
		run.Previous[o.ID].Content = fieldpath.With(o.Desired.Content, service,
			"spec", "conversion", "webhook", "clientConfig", "service")
	}
	p := planOf(
		object("CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com", installed, wasUpdated, converted),
		object("Service/prod/convert", removed, wasCreated), object("Service/prod/other", removed, wasCreated),
		object("Deployment.apps/prod/convert", removed, wasCreated))
	expect(t, "the changes", verdicts(p.Removed), "Leave: ... needs it | Delete | Leave: the conversion webhook of ...")
}

func TestStateAfterARollback(t *testing.T) {
	const written, unreached = "ConfigMap/prod/written", "ConfigMap/prod/unreached"
	run, objects := scenario(object(written, installed, edited), object(unreached, installed, edited))
	for _, o := range objects {
		run.Prior.Inventory.Entries = append(run.Prior.Inventory.Entries, *o.Recorded)
	}
	run.Config.Body, run.Config.ForceDestroy = new("edited"), true
	update := makeWith(run, objects, Evidence{})
	if update.Rollback(nil, NextState(update, nil, nil, false)) != nil {
		t.Error("an update that has written nothing is rolled back")
	}
	write := func(p *Plan) []Outcome {
		return []Outcome{{Op: p.Schedule[0][0], Done: true, After: objects[0].Live}}
	}
	back := update.Rollback(write(update), NextState(update, write(update), map[string]string{written: "new"}, false))
	if back.Config.ForceDestroy || back.Config.Body != nil {
		t.Errorf("the rollback has the configuration %+v", back.Config)
	}

	back.Body, back.Previous = &input.Bundle{}, map[ident.Key]*input.Object{}
	for i, o := range objects {
		back.Previous[o.ID] = o.Desired
		objects[i].Desired, objects[i].Recorded = document(o.ID), &back.Prior.Inventory.Entries[i]
		back.Body.Objects = append(back.Body.Objects, objects[i].Desired)
	}
	p := makeWith(back, objects, Evidence{})
	expect(t, "the changes", verdicts(p.Changes), "Update | Leave")
	expect(t, "the report", strings.Join(p.DescribeRollback(write(p)), " | "), written+": rolled back")

	done, failed := RolledBackState(p, write(p), true), RolledBackState(p, nil, false)
	if !done.Complete || done.Inventory.Entries[0].Pending || done.Inventory.Entries[1].Pending {
		t.Errorf("a finished rollback leaves %+v", done)
	}
	if failed.Complete || !failed.Inventory.Entries[0].Pending || failed.Objects[written] != "new" {
		t.Errorf("a failed rollback leaves %+v", failed)
	}
	expect(t, "what was never reached", failed.Objects[unreached], "as before")
}
