package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// A plan names the data and the rights that its apply will cost, and is silent where it costs none.

const (
	destroyLosesData   = "The destroy will delete objects that hold data"
	destroyIsBlocked   = "The destroy would be refused as things stand"
	scaleDownLosesData = "PersistentVolumeClaims will be deleted, with their data"
	recreateLocksOut   = "Recreating a binding can lock the provider out"
	deleteLocksOut     = "Deleting a binding can lock the provider out"
)

func (s *scene) skipBeforeKubernetes(least string) {
	if version.MustParse(fieldpath.Text(s.get("/version"), "gitVersion")).LessThan(version.MustParse(least)) {
		s.t.Skipf("this feature needs Kubernetes %s", least)
	}
}

// statefulSetWithClaims gives each Pod the claim data-NAME-ORDINAL, which the Pod can run without binding.
func statefulSetWithClaims(name, retention string, spec ...string) string {
	return workload("StatefulSet", name, "db", append(spec,
		"podManagementPolicy: Parallel",
		"persistentVolumeClaimRetentionPolicy: {"+retention+"}",
		"volumeClaimTemplates: [{metadata: {name: data}, "+
			"spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")...)
}

func (s *scene) awaitOwner(reference string) {
	s.t.Helper()
	eventually(s.t, reference+" has an owner", func() bool {
		return at(s.get(reference), "metadata.ownerReferences[0]") != nil
	})
}

func (s *scene) awaitAbsence(references ...string) {
	s.t.Helper()
	for _, reference := range references {
		eventually(s.t, reference+" has gone", func() bool { return s.get(reference) == nil })
	}
}

func TestDestroyPlanNamesTheDataThatGoesAndWhatBlocksIt(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.skipBeforeKubernetes("1.27")
		body := docs(widgetCRD, namespace("SCENE-own"), volume, pvc("data", "SCENE"),
			pvc("kept", "none"), configMap("conf", "1"),
			statefulSetWithClaims("db", "whenDeleted: Delete"), statefulSetWithClaims("safe", "whenDeleted: Retain"))
		arguments := []string{"wait = false", `keep = ["PersistentVolumeClaim/kept"]`}
		s.bundle(body, arguments...)
		s.apply().lacks("Warning")
		s.awaitOwner("pvc/data-db-0")
		s.await("pvc/data-safe-0")
		unchanged := s.uids("pvc/kept", "pvc/data-safe-0")

		lost := []string{
			"PersistentVolumeClaim/SCENE/data ", "PersistentVolume/SCENE", "Namespace/SCENE-own",
			"CustomResourceDefinition.apiextensions.k8s.io/widgets.SCENE.example.com",
			"PersistentVolumeClaim/SCENE/data-db-0, which goes with StatefulSet.apps/SCENE/db",
		}
		s.run("plan", "-destroy").lacks(destroyIsBlocked).
			warning(destroyLosesData).says(lost...).lacks("SCENE/kept", "data-safe-0", "ConfigMap")

		t.Log("taking the resource out of the configuration is a destroy too")
		s.create("widget", widget("theirs", "{}"))
		s.create("pvc/SCENE-own/", pvc("theirs", "none"))
		theirs := []string{"Widget.SCENE.example.com/SCENE/theirs", "PersistentVolumeClaim/SCENE-own/theirs"}
		s.write("main.tf", "")
		out := s.run("plan", "-refresh=false")
		out.warning(destroyLosesData).says(lost...)
		out.warning(destroyIsBlocked).says(theirs...)

		t.Log("under force_destroy, what blocked it is lost")
		s.bundle(body, append(arguments, "force_destroy = true")...)
		s.apply()
		s.run("plan", "-destroy", "-out=destroy").lacks(destroyIsBlocked).
			warning(destroyLosesData).says(lost...).says(theirs...)
		s.run("apply", "destroy")
		s.absent("pvc/data", "pv/SCENE", "ns/SCENE-own", crdRef)
		s.awaitAbsence("pvc/data-db-0")
		unchanged()
	})
}

func TestDestroyPlanIsSilentWhereNoDataGoes(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("conf", "1"), deployment("web", "web", "replicas: 0")))
	s.apply()
	s.run("plan", "-destroy").lacks("Warning")

	t.Log("a kept claim keeps its Namespace and its volume")
	body := docs(namespace("SCENE-own"), volume, pvc("SCENE-own/data", "SCENE"))
	s.bundle(body)
	s.apply()
	unchanged := s.uids("ns/SCENE-own", "pv/SCENE", "pvc/SCENE-own/data")
	s.run("plan", "-destroy").warning(destroyLosesData).says("name it in keep and apply that first")
	s.bundle(body, `keep = ["PersistentVolumeClaim/data"]`)
	s.apply()
	s.destroy().lacks(destroyLosesData, destroyIsBlocked)
	unchanged()
}

func TestScaleDownPlanNamesExactlyTheClaimsThatGo(t *testing.T) {
	s := newScene(t)
	s.skipBeforeKubernetes("1.27")
	const deletes, retains = "whenScaled: Delete", "whenScaled: Retain"
	ignore := `ignore_fields = { "StatefulSet/autoscaled" = ["spec.replicas"] }`
	sets := []struct {
		name, before, after string
		drift               bool // someone else scales it up to two
		loses               string
	}{
		{name: "db", before: "replicas: 3", after: "replicas: 1", loses: "1 2"},
		{name: "defaulted", before: "replicas: 2", after: "", loses: "1"},
		{name: "shifted", before: "replicas: 2", after: "replicas: 2\n  ordinals: {start: 1}", loses: "0"},
		{name: "drifted", before: "replicas: 1", after: "replicas: 1", drift: true, loses: "1"},
		{name: "autoscaled", before: "replicas: 1", after: "replicas: 1\n  minReadySeconds: 1", drift: true},
		{name: "taken", before: "replicas: 1", after: "", drift: true, loses: "1"},
		{name: "grown", before: "replicas: 1", after: "replicas: 2"},
	}
	before := []string{statefulSetWithClaims("retained", retains, "replicas: 2")}
	after := []string{statefulSetWithClaims("retained", retains, "replicas: 1")}
	for _, set := range sets {
		before = append(before, statefulSetWithClaims(set.name, deletes, set.before))
		after = append(after, statefulSetWithClaims(set.name, deletes, set.after))
	}
	s.bundle(docs(before...), ignore, "wait = false")
	s.apply().lacks("Warning")
	for _, set := range sets {
		if set.drift {
			s.patch("sts/"+set.name, `{"spec": {"replicas": 2}}`)
		}
	}
	s.awaitPodCount(16)
	existing := s.claimNames()

	s.bundle(docs(after...), ignore, "wait = false")
	warning := s.run("plan", "-out=scale").warning(scaleDownLosesData)
	var lost, others []string
	for _, set := range sets {
		for ordinal := range strings.FieldsSeq(set.loses) {
			name := fmt.Sprintf("data-%s-%s", set.name, ordinal)
			warning.says("PersistentVolumeClaim/SCENE/" + name + ", of StatefulSet.apps/SCENE/" + set.name)
			lost = append(lost, "pvc/"+name)
			delete(existing, name)
		}
	}
	s.equal("the number of claims named", warning.count("PersistentVolumeClaim/"), len(lost))
	for name := range existing {
		others = append(others, "pvc/"+name)
	}
	unchanged := s.uids(others...)

	s.run("apply", "scale")
	s.awaitAbsence(append(lost, "pod/retained-1")...)
	unchanged()
	for _, claim := range others { // the garbage collector takes only what has an owner
		s.expect(claim, "metadata.ownerReferences", nil)
	}
	s.settled().lacks("Warning")
}

func (s *scene) awaitPodCount(count int) {
	s.t.Helper()
	eventually(s.t, "all Pods exist", func() bool { return len(fieldpath.List(s.get("pod/"), "items")) == count })
}

func (s *scene) claimNames() map[string]bool {
	names := map[string]bool{}
	for _, claim := range fieldpath.List(s.get("pvc/"), "items") {
		names[fieldpath.Text(claim, "metadata", "name")] = true
	}
	return names
}

func TestRetainKeepsTheClaimThatAScaleDownWarnsOf(t *testing.T) {
	s := newScene(t)
	s.skipBeforeKubernetes("1.27")
	declare := func(whenScaled, replicas string, arguments ...string) {
		s.bundle(statefulSetWithClaims("db", "whenScaled: "+whenScaled, "replicas: "+replicas),
			append(arguments, "wait = false")...)
	}
	declare("Delete", "2")
	s.apply()
	s.awaitPodCount(2)
	unchanged := s.uids("pvc/data-db-0", "pvc/data-db-1")

	t.Log("neither validate = false nor keep changes what the controller does")
	declare("Delete", "1", "validate = false", `keep = ["PersistentVolumeClaim/*"]`)
	s.plan().warning(scaleDownLosesData).says("data-db-1", "set that to Retain").lacks("data-db-0")

	declare("Retain", "2")
	s.apply().lacks("Warning")
	declare("Retain", "1")
	s.apply().lacks("Warning")
	s.awaitAbsence("pod/db-1")
	unchanged()
	s.expect("pvc/data-db-1", "metadata.ownerReferences", nil)
}

// rbacBody has two Roles that allow everything, and a binding of one of them for each of two ServiceAccounts.
func rbacBody(ownBinding, ownRole, othersRole string) string {
	const rbac, rules = "rbac.authorization.k8s.io/v1", `rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`
	binding := func(name, role, account string) string {
		return doc(rbac, "RoleBinding", name, "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+role+
			"}\nsubjects: [{kind: ServiceAccount, name: "+account+"}]")
	}
	return docs(doc(rbac, "Role", "first", rules), doc(rbac, "Role", "second", rules), configMap("conf", "1"),
		doc("v1", "ServiceAccount", "deployer", ""),
		binding(ownBinding, ownRole, "deployer"), binding("others", othersRole, "other"))
}

func TestPlanWarnsOfALockOutAndItsAdviceAvoidsOne(t *testing.T) {
	s := newScene(t)
	s.skipBeforeKubernetes("1.28")
	const recreate, user = `recreate = ["RoleBinding/*"]`, "system:serviceaccount:SCENE:deployer"
	s.bundle(rbacBody("own", "first", "first"))
	s.apply()

	t.Log("an administrator needs none of these bindings")
	s.bundle(rbacBody("own", "second", "second"), recreate)
	s.plan().says(willRecreate).lacks("lock the provider out")

	token := s.request(http.MethodPost, s.path("sa/deployer")+"/token", "{}")
	s.connect(s.cluster.Host, fieldpath.Text(token, "status", "token"))
	s.plan().warning(recreateLocksOut).says("/SCENE/own gives rights to "+user, "a new name").lacks("SCENE/others")

	s.bundle(rbacBody("own", "first", "second"), recreate)
	s.apply().says(willRecreate).lacks("lock the provider out")

	t.Log("a new name changes the role, and locks nobody out")
	body := rbacBody("renamed", "second", "second")
	s.bundle(body)
	renaming := s.apply()
	s.absent("rolebinding/own")
	s.settled()

	t.Log("keep lets a destroy finish")
	warning := s.run("plan", "-destroy").warning(deleteLocksOut).says("/SCENE/renamed gives rights to " + user)
	s.bundle(body, `keep = ["RoleBinding/renamed", "Role/second", "ServiceAccount/deployer"]`)
	s.apply()
	s.destroy().lacks("lock the provider out")
	s.absent("cm/conf", "role/first", "rolebinding/others")

	warning.says("keep", "binding", "role", "ServiceAccount")
	renaming.lacks("lock the provider out")
}

func TestKeepWinsOverRecreateOnlyForData(t *testing.T) {
	s := newScene(t)
	s.skipBeforeKubernetes("1.27")
	declare := func(class, service, image, keep string) {
		s.bundle(docs(pvc("data", class), job("migrate", image),
			statefulSetWithClaims("db", "whenDeleted: Delete", "serviceName: "+service)),
			"wait = false", `recreate = ["*"]`, "force_destroy = true", "keep = "+keep)
	}
	const claimsAndJobs = `["PersistentVolumeClaim/*", "Job/*"]`
	declare("first", "first", "migrate:1", claimsAndJobs)
	s.apply()
	s.awaitOwner("pvc/data-db-0")
	unchanged := s.uids("pvc/data", "sts/db", "pvc/data-db-0")

	declare("second", "second", "migrate:2", claimsAndJobs)
	s.fails("plan").says("Error: Refusing to recreate what keep names",
		"PersistentVolumeClaim/data (yaml_body line 1): spec", "keep names it",
		"keep names PersistentVolumeClaim/SCENE/data-db-0, which would go with it").lacks("Job.batch/migrate (")

	t.Log("with the change to the data undone, the kept Job is recreated")
	declare("first", "first", "migrate:2", claimsAndJobs)
	s.apply().says(willRecreate).lacks("data would be lost", "with their data")
	s.expect("job/migrate", "spec.template.spec.containers[0].image", "migrate:2")
	unchanged()

	t.Log("out of keep, the claims go, and the plan says so")
	declare("second", "second", "migrate:2", `["Job/*"]`)
	out := s.apply()
	out.warning(willRecreate).says("PersistentVolumeClaim/SCENE/data:", "its data would be lost", "data-db-0")
	s.expect("pvc/data", "spec.storageClassName", "second")
	s.expect("sts/db", "spec.serviceName", "second")
}
