package plan

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestFateOfAManager(t *testing.T) {
	const mark = `metadata.annotations["kubeyaml/bundle"]`
	fates := map[Fate]string{Stays: "stays", Dropped: "dropped", Merged: "merged"}
	for _, c := range []struct {
		manager string
		entry   fact
		want    string // in an update, in a takeover, and in a takeover with force
	}{
		{"ourselves", owns("kubeyaml!", "data.a"), "merged merged merged"},
		{"our own patch of labels", owns("kubeyaml", "data.a"), "dropped dropped dropped"},
		{"our previous name", owns("kubectl-old!", mark), "merged dropped dropped"},
		{"a name of ours that no state has", owns("forgotten!", mark), "merged dropped dropped"},
		{"kubectl's apply of an export", owns("kubectl!", mark), "stays dropped dropped"},
		{"Helm", owns("helm", "data.a"), "stays dropped dropped"},
		{"the installer that an import has named", owns("installer", "data.a"), "stays dropped dropped"},
		{"the writer of most fields", owns("script", "data.a", "data.b"), "stays stays dropped"},
		{"the writer of a few", owns("operator", "data.a"), "stays stays stays"},
		{"a subresource", owns("helm/scale", "spec.replicas"), "stays stays stays"},
		{"a kubeyaml_patch", both(owns("p!", "data.a", "data.b"), byPatch), "stays stays stays"},
	} {
		entry := dependent(configMap, both(exists, c.entry)).Meta.ManagedFields[0]
		w := &Write{
			Content:  fields("{metadata: {name: app}, data: {a: a, b: b, c: c}}"),
			Managers: Managers{Name: "kubeyaml", Previous: "kubectl-old", Installer: "installer"},
		}
		inUpdate := w.FateOf(entry)
		w.Managers.TakeOver = true
		inTakeover := w.FateOf(entry)
		w.Force = true
		expect(t, c.manager, fates[inUpdate]+" "+fates[inTakeover]+" "+fates[w.FateOf(entry)], c.want)
	}
}

// byPatch gives the last managedFields entry to the kubeyaml_patch "p".
func byPatch(o *Object, _ *Run) {
	entries := o.Live.Meta.ManagedFields
	entries[len(entries)-1].Manager = "kubeyaml-patch/v1/p"
}

func TestEntriesThatATakeoverLeavesBehind(t *testing.T) {
	live := unstructured.Unstructured{Object: fields(
		"spec: {containers: [{name: app}, {name: old}, {name: sidecar}], volumes: [{name: data}]}")}
	live.SetManagedFields(dependent(deployment, both(exists,
		owns("helm", "spec.containers[name=app].name", "spec.containers[name=old].name",
			"spec.volumes[name=data].name"),
		owns("injector", "spec.containers[name=sidecar].name"))).Meta.ManagedFields)
	w := &Write{Content: fields("spec: {containers: [{name: app}]}"), Managers: Managers{TakeOver: true}}
	expect(t, "the entries", fmt.Sprint(w.UndeclaredEntries(live.Object)), "[spec.containers[name=old]]")
}

func TestBundleDoesNotWriteAFieldOfAPatch(t *testing.T) {
	for want, f := range map[string]fact{
		`Refuse: ...spec.size is declared by bundle "shop", and is set by patch "p"`: owns("p!", "spec.size"),
		"Update": owns("p!", "spec.other"),
		"None":   both(owns("p!", "spec.size"), sizeIgnored, sizeWasIgnored),
	} {
		expect(t, "the change", verdicts(decide(object(configMap, installed, edited, f, byPatch)).Declared), want)
	}
}
