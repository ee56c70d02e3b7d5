package e2e

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Each test provokes an error, checks that its message is true, and then does as it says.

const deletedBeforeFailure = "Objects were deleted before the apply failed"

// errorText returns all from the first error on, without the plan and its warnings.
func (o output) errorText() output {
	o.t.Helper()
	_, rest, _ := strings.Cut(o.says("Error: ").text, "Error: ")
	return output{o.scene, rest}
}

var denied = answer(http.StatusForbidden, metav1.StatusReasonForbidden, "denied")

func TestAdviceOnAnImmutableClaimSaysThatItsDataIsLost(t *testing.T) {
	s := newScene(t)
	const noWait, recreate = "wait = false", `recreate = ["PersistentVolumeClaim/data"]`
	s.bundle(pvc("data", "first"), noWait)
	s.apply()
	unchanged := s.uids("pvc/data")

	s.bundle(pvc("data", "second"), noWait)
	s.fails("plan").errorText().says("its data would be lost", recreate+" and force_destroy = true",
		"declare a second object").lacks("keep")
	s.bundle(pvc("data", "second"), noWait, recreate)
	s.fails("plan").errorText().says("its data would be lost", "force_destroy = true").lacks("keep", "back in the body")

	s.bundle(docs(pvc("data", "first"), pvc("copy", "second")), noWait)
	s.apply().lacks("Warning")
	unchanged()

	s.bundle(docs(pvc("data", "second"), pvc("copy", "second")), noWait, recreate, "force_destroy = true")
	s.apply().warning(willRecreate).says("PersistentVolumeClaim/SCENE/data", "its data would be lost")
	s.expect("pvc/data", "spec.storageClassName", "second")
}

func TestAdviceOnAStatefulSetsClaimNamesWhatWorks(t *testing.T) {
	s := newScene(t)
	s.skipBeforeKubernetes("1.27")
	const noWait, recreate = "wait = false", `recreate = ["StatefulSet.apps/db"]`
	set := func(name, service string) string {
		return statefulSetWithClaims(name, "whenDeleted: Delete", "serviceName: "+service)
	}
	s.bundle(docs(set("db", "first"), set("kept", "first"), set("forced", "first")), noWait)
	s.apply()
	for _, name := range []string{"db", "kept", "forced"} {
		s.awaitOwner("pvc/data-" + name + "-0")
	}
	unchanged := s.uids("sts/kept", "pvc/data-kept-0")

	changed := docs(set("db", "second"), set("kept", "first"), set("forced", "first"))
	s.bundle(changed, noWait)
	s.fails("plan").errorText().says("PersistentVolumeClaim/SCENE/data-db-0 would be deleted too",
		recreate+" and force_destroy = true").lacks("keep")
	s.bundle(changed, noWait, recreate)
	s.fails("plan").errorText().says("data-db-0", "force_destroy = true").lacks("keep")

	t.Log("for a prune, keep is advised for the StatefulSet and not for its claim")
	s.bundle(docs(set("db", "first"), set("forced", "first")), noWait)
	s.fails("plan").errorText().says("data-kept-0, which would go with StatefulSet.apps/SCENE/kept",
		"name that object in keep").lacks("name them in keep")
	s.bundle(docs(set("db", "first"), set("forced", "first")), noWait, `keep = ["StatefulSet.apps/kept"]`)
	s.apply().lacks("will be deleted")

	s.bundle(set("db", "second"), noWait, recreate, "force_destroy = true")
	s.apply().warning("Objects outside the bundle will be deleted, with their data").
		says("data-db-0", "data-forced-0").lacks("data-kept-0")
	s.expect("sts/db", "spec.serviceName", "second")
	s.awaitAbsence("pvc/data-forced-0")
	unchanged()
}

func TestKeepLeavesAPrunedClaimInTheCluster(t *testing.T) {
	s := newScene(t)
	s.bundle(pvc("data", "none"), "wait = false")
	s.apply()
	unchanged := s.uids("pvc/data")
	s.bundle(emptyList)
	s.fails("plan").errorText().says("PersistentVolumeClaim/SCENE/data", "name them in keep")
	s.bundle(emptyList, `keep = ["PersistentVolumeClaim/SCENE/data"]`)
	s.apply().says("Objects will be released")
	unchanged()
}

func TestRecreateIsAdvisedForASelectorOnlyIfItHelps(t *testing.T) {
	s := newScene(t)
	const recreate = `recreate = ["Deployment.apps/web"]`
	body := deployment("web", "web", "replicas: 0")
	s.bundle(body)
	s.apply()

	s.bundle(strings.Replace(body, "matchLabels: {app: web}", "matchLabels: {app: other}", 1))
	s.fails("plan").errorText().says("`selector` does not match template `labels`").lacks("recreate")

	body = strings.ReplaceAll(body, "{app: web}", "{app: other}")
	s.bundle(body)
	s.fails("plan").errorText().says("spec.selector", recreate).lacks("data")
	s.bundle(body, recreate)
	s.apply()
	s.expect("deploy/web", "spec.selector.matchLabels.app", "other")
}

func TestAdviceOnAdoptingAChangedJobWorks(t *testing.T) {
	s := newScene(t)
	const adopt = `adopt = "unowned"`
	s.kubectl(docs(job("taken", "job:1"), job("deleted", "job:1")), "apply", "-n", s.name, "-f", "-")
	unchanged := s.uids("job/taken")
	changed := docs(job("taken", "job:2"), job("deleted", "job:2"))
	s.bundle(changed, adopt)
	s.fails("plan").errorText().says("Job.batch/taken", "Job.batch/deleted", "Take the objects over first",
		"delete the objects yourself").lacks("recreate =")

	s.remove("job/deleted?propagationPolicy=Background")
	s.bundle(docs(job("taken", "job:1"), job("deleted", "job:2")), adopt)
	s.apply()
	unchanged()

	s.bundle(changed, adopt)
	s.fails("plan").errorText().says(`recreate = ["Job.batch/taken"]`)
	s.bundle(changed, adopt, `recreate = ["Job.batch/taken"]`)
	s.apply()
	s.expect("job/taken", "spec.template.spec.containers[0].image", "job:2")
}

func TestFailedApplyReportsWhatItHadDeleted(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	sealed := func(name, value string) string { return configMap(name, value) + "\nimmutable: true" }
	s.bundle(docs(sealed("whole", "1"), sealed("half", "1"), configMap("stubborn", "1"), service("pruned", "")))
	s.apply()
	s.bundle(docs(sealed("whole", "2"), sealed("half", "2")), `recreate = ["*"]`)

	t.Log("before the first deletion")
	p.inject(when(isWrite, denied))
	s.fails("apply").lacks(deletedBeforeFailure)

	t.Log("between a deletion and its create")
	p.inject(when(func(r *http.Request) bool { return writeOf("half")(r) && s.get("cm/half") == nil }, denied))
	s.fails("apply").lacks("keeps its UID", "deletes anything").warning(deletedBeforeFailure).says(
		"ConfigMap/SCENE/whole: deleted and created again", "ConfigMap/SCENE/half: deleted, and not created again yet",
	).lacks("stubborn", "pruned")
	s.absent("cm/half")

	t.Log("in the middle of the prune")
	p.inject(when(writeOf("stubborn"), denied))
	s.fails("apply").says("the next run tries again").lacks("Nothing was pruned").
		warning(deletedBeforeFailure).says("Service/SCENE/pruned: pruned").lacks("stubborn: pruned", "half", "whole")
	s.absent("svc/pruned")

	p.inject(nil)
	s.apply().lacks(deletedBeforeFailure)
	s.absent("cm/stubborn")
	s.expect("cm/half", "data.k", "2")
	s.settled()
}

func TestFailedApplyReportsTheObjectsThatWentWithARecreatedCRD(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(widgetCRD, widget("w", "{}")))
	s.apply()
	s.bundle(docs(clusterWidgetCRD, widget("w", "{}")), recreateCRDs...)
	p.inject(when(writeOf("w"), broken))
	s.fails("apply").warning(deletedBeforeFailure).
		says("widgets.SCENE.example.com: deleted and created again", "/w: deleted, and not created again yet")
}

func TestUntaintResumesAFailedCreateUnderPreventDestroy(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.proxy()
		s.bundle(docs(configMap("conf", "1"), service("web", "")), "lifecycle { prevent_destroy = true }")
		p.inject(when(writeOf("web"), broken))
		s.fails("apply").errorText().says("prevent_destroy", "terraform untaint")
		unchanged := s.uids("cm/conf")

		p.inject(nil)
		s.fails("plan").says("Instance cannot be destroyed")
		s.run("untaint", "kubeyaml_bundle.b")
		s.apply().lacks("must be replaced", "Warning")
		unchanged()
		s.exist("svc/web")
		s.settled()

		t.Log("a failed update taints nothing")
		s.bundle(configMap("conf", "2"))
		p.inject(when(writeOf("conf"), broken))
		s.fails("apply").lacks("taint")
	})
}

func TestUntaintAndKeepLetABlockedDestroyFinish(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	body := docs(widgetCRD, service("web", ""))
	s.bundle(body)
	p.inject(when(writeOf("web"), broken))
	s.fails("apply")
	p.inject(nil)
	s.await("widget/")
	s.create("widget", widget("theirs", "{}"))
	unchanged := s.uids(crdRef, "widget/theirs")
	s.fails("destroy").errorText().says("name the Namespace or CRD in keep", "terraform untaint")

	s.run("untaint", "kubeyaml_bundle.b")
	s.bundle(body, `keep = ["CustomResourceDefinition/*"]`)
	s.apply()
	s.destroy()
	s.absent("svc/web")
	unchanged()
}

func TestAdviceOnOthersObjectsWorks(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"imported", "excluded", "adopted"} {
		s.create("cm", configMap(name, "1"))
	}
	const exclude = `exclude = ["ConfigMap/excluded"]`
	body := docs(configMap("imported", "1"), configMap("excluded", "2"))
	s.bundle(body)
	s.fails("plan").errorText().says("import them", "name them in exclude")
	s.run("import", "kubeyaml_bundle.b", "ConfigMap/SCENE/imported")
	s.bundle(body, exclude)
	s.apply()
	s.expect("cm/imported", idLabel, s.attribute("id"))
	s.expect("cm/excluded", "data.k", "1")

	t.Log("Terraform imports nothing into a resource that is in state")
	body = docs(body, configMap("adopted", "1"))
	s.bundle(body, exclude)
	refusal := s.fails("plan").errorText().says(`adopt = "unowned"`)
	s.fails("import", "kubeyaml_bundle.b", "ConfigMap/SCENE/adopted").says("Resource already managed")
	s.bundle(body, exclude, `adopt = "unowned"`)
	s.apply()
	s.expect("cm/adopted", idLabel, s.attribute("id"))
	refusal.says("If the resource is not in state yet, you can also import them")
}

func TestAdviceOnFieldConflictsWorks(t *testing.T) {
	s := newScene(t)
	const polite = "force_conflicts = false"
	body := configMap("conf", "1")
	s.bundle(body, polite)
	s.apply()
	s.patch("cm/conf", `{"data": {"k": "theirs"}}`)
	s.fails("plan").errorText().says("force_conflicts = true", "ignore_fields")

	s.bundle(body, polite, `ignore_fields = { "ConfigMap/conf" = ["data.k"] }`)
	s.apply()
	s.expect("cm/conf", "data.k", "theirs")
	s.bundle(body, "force_conflicts = true")
	s.apply()
	s.expect("cm/conf", "data.k", "1")
}

func TestAdviceOnARefusedDryRunWorks(t *testing.T) {
	s := newScene(t)
	declareCRD := func(minimum string) {
		const rule = `x-kubernetes-validations: [{rule: "!has(self.port) || !has(self.optional)"}]`
		s.write("crd.yaml", strings.NewReplacer("minimum: 0", "minimum: "+minimum,
			"properties:\n              size:", rule+"\n            properties:\n              size:").
			Replace(widgetCRD))
	}
	declare := func(spec string, arguments ...string) {
		s.bundle(widget("w", spec), append(arguments, "depends_on = [kubeyaml_bundle.crd]")...)
	}
	s.write("more.tf", hcl(`resource "kubeyaml_bundle" "crd"`, `name = "SCENE-crd"`, `yaml_body = file("crd.yaml")`))
	declareCRD("0")
	declare("{size: 1}")
	s.apply()

	declare("{size: -1}")
	s.fails("plan").errorText().says("spec.size", "patch block")
	declare("{size: -1}", patchBlock("Widget/w", "spec: {size: 2}"))
	s.apply()
	s.expect("widget/w", "spec.size", 2)

	s.patch("widget/w", `{"spec": {"optional": "theirs"}}`)
	declare("{size: 2, port: 80}")
	s.fails("plan").errorText().says("remove that from the object")
	s.patch("widget/w", `{"spec": {"optional": null}}`)
	s.apply()
	s.expect("widget/w", "spec.port", 80)

	declareCRD("-5")
	declare("{size: -1}")
	s.fails("plan").errorText().says("spec.size", "set validate = false")
	declare("{size: -1}", "validate = false")
	s.apply()
	s.expect("widget/w", "spec.size", -1)
}

func TestAdviceOnATimeoutWorks(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	body := docs(configMap("conf", "1"), deployment("web", "slow"))
	s.bundle(body, timeouts("2s"))
	s.fails("apply").errorText().says("timed out", "raise timeouts")
	s.bundle(body, timeouts("2m"))
	s.apply()
	s.expect("deploy/web", "status.readyReplicas", 1)

	t.Log("skip_wait does not lift a wait_for block")
	never := hcl("wait_for", `target = "ConfigMap/conf"`, `field = "data.never"`)
	s.bundle(body, never, `skip_wait = ["ConfigMap/conf"]`, timeouts("2s"))
	refusal := s.fails("apply").errorText().says("ConfigMap/conf")
	s.bundle(body)
	s.apply()
	refusal.says("wait_for")
}

func TestDeletingAFailedJobRunsItAgain(t *testing.T) {
	s := newScene(t)
	s.bundle(job("migrate", "failing"))
	s.fails("apply").errorText().says("To run it again, delete it")
	first := s.uid("job/migrate")
	s.remove("job/migrate?propagationPolicy=Background")
	s.fails("apply").errorText().says("BackoffLimitExceeded")
	s.exist("job/migrate")
	s.equal("whether it is the old Job", s.uid("job/migrate") == first, false)
}

func TestAdviceOnAFailedImportWorks(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	unchanged := s.uids("cm/conf")
	s.run("state", "rm", "kubeyaml_bundle.b")

	s.actAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`)
	s.provider("config_raw = terraform_data.cluster.output")
	s.write("more.tf", hcl(`resource "terraform_data" "cluster"`, `input = sensitive(file("kubeconfig"))`))
	s.write("import.tf", importBlock(`"name=SCENE"`))
	s.fails("plan").errorText().says("Apply what it depends on first")
	s.apply("-target=terraform_data.cluster")

	s.fails("plan").errorText().says(`start the ID with "namespace=NS;"`)
	s.write("import.tf", importBlock(`"namespace=SCENE;name=SCENE"`))
	s.apply()
	unchanged()
	s.expect("cm/conf", idLabel, s.attribute("id"))
}

func TestAdviceOnDamagedPrivateStateWorks(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	unchanged := s.uids("cm/conf")
	s.editPrivate(func(private string) string { return private[:len(private)/2] })
	refusal := s.fails("plan").errorText().says("private state is damaged")

	s.run("state", "rm", "kubeyaml_bundle.b")
	s.run("import", "kubeyaml_bundle.b", "name=SCENE")
	s.apply()
	unchanged()
	s.expect("cm/conf", idLabel, s.attribute("id"))
	refusal.says("import", "name=NAME").lacks("takes the objects over by name")
}

func TestAdviceOnBadInputWorks(t *testing.T) {
	s := newScene(t)
	a, b := configMap("a", "1"), configMap("b", "1")
	needsB := configMap(dependsOn("a", "/namespaces/SCENE/ConfigMap/b"), "1")
	data := func(text string) string { return doc("v1", "ConfigMap", "a", "data:\n  "+text) }
	for _, c := range []struct{ bad, advice, good string }{
		{
			docs(needsB, configMap(dependsOn("b", "/namespaces/SCENE/ConfigMap/a"), "1")),
			"Remove one of these", docs(needsB, b),
		},
		{docs(configMap(dependsOn("a", "b"), "1"), b), "write group/namespaces/NAMESPACE/Kind/name", docs(needsB, b)},
		{docs(a, configMap("a", "2")), "remove one, or rename it", docs(a, b)},
		{configMap("1", "1"), "metadata.name must be text; quote it", configMap(`"1"`, "1")},
		{data("k: {{ .Value }}"), "quote the value if the braces are meant", data(`k: "{{ .Value }}"`)},
		{data("k: *all"), "quote the value if it is text", data(`k: "*all"`)},
		{"# nothing", "kind: List, items: []", emptyList},
	} {
		s.bundle(c.bad)
		s.fails("plan").errorText().says(c.advice)
		s.bundle(c.good)
		s.plan().lacks("Warning")
	}
}
