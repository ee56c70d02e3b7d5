package run_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// A plan names the data and the rights that its apply will cost, and is silent where it costs none.

const (
	scaleDownLosesData = "PersistentVolumeClaims will be deleted, with their data"
	recreateLocksOut   = "Recreating a binding can lock the provider out"
	deleteLocksOut     = "Deleting a binding can lock the provider out"
)

func TestDestroyPlanIsSilentWhereNoDataGoes(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("conf", "1"), Deployment("web", "web", "replicas: 0")))
	s.Apply()
	s.Run("plan", "-destroy").Lacks("Warning")

	t.Log("a kept claim keeps its Namespace and its volume")
	body := Docs(Namespace("SCENE-own"), Volume, PVC("SCENE-own/data", "SCENE"))
	s.Bundle(body)
	s.Apply()
	unchanged := s.UIDs("ns/SCENE-own", "pv/SCENE", "pvc/SCENE-own/data")
	s.Run("plan", "-destroy").Warning(DestroyLosesData).Says("name it in keep and apply that first")
	s.Bundle(body, `keep = ["PersistentVolumeClaim/data"]`)
	s.Apply()
	s.Destroy().Lacks(DestroyLosesData, DestroyIsBlocked)
	unchanged()
}

func TestScaleDownPlanNamesExactlyTheClaimsThatGo(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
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
	before := []string{StatefulSetWithClaims("retained", retains, "replicas: 2")}
	after := []string{StatefulSetWithClaims("retained", retains, "replicas: 1")}
	for _, set := range sets {
		before = append(before, StatefulSetWithClaims(set.name, deletes, set.before))
		after = append(after, StatefulSetWithClaims(set.name, deletes, set.after))
	}
	s.Bundle(Docs(before...), ignore, "wait = false")
	s.Apply().Lacks("Warning")
	for _, set := range sets {
		if set.drift {
			s.Patch("sts/"+set.name, `{"spec": {"replicas": 2}}`)
		}
	}
	s.awaitPodCount(16)
	existing := s.claimNames()

	s.Bundle(Docs(after...), ignore, "wait = false")
	warning := s.Run("plan", "-out=scale").Warning(scaleDownLosesData)
	var lost, others []string
	for _, set := range sets {
		for ordinal := range strings.FieldsSeq(set.loses) {
			name := fmt.Sprintf("data-%s-%s", set.name, ordinal)
			warning.Says("PersistentVolumeClaim/SCENE/" + name + ", of StatefulSet.apps/SCENE/" + set.name)
			lost = append(lost, "pvc/"+name)
			delete(existing, name)
		}
	}
	s.Equal("the number of claims named", warning.Count("PersistentVolumeClaim/"), len(lost))
	for name := range existing {
		others = append(others, "pvc/"+name)
	}
	unchanged := s.UIDs(others...)

	s.Run("apply", "scale")
	s.AwaitAbsence(append(lost, "pod/retained-1")...)
	unchanged()
	for _, claim := range others { // the garbage collector takes only what has an owner
		s.Expect(claim, "metadata.ownerReferences", nil)
	}
	s.Settled().Lacks("Warning")
}

func (s *scene) awaitPodCount(count int) {
	s.T.Helper()
	Eventually(s.T, "all Pods exist", func() bool { return len(fieldpath.List(s.Get("pod/"), "items")) == count })
}

func (s *scene) claimNames() map[string]bool {
	names := map[string]bool{}
	for _, claim := range fieldpath.List(s.Get("pvc/"), "items") {
		names[fieldpath.Text(claim, "metadata", "name")] = true
	}
	return names
}

func TestRetainKeepsTheClaimThatAScaleDownWarnsOf(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	declare := func(whenScaled, replicas string, arguments ...string) {
		s.Bundle(StatefulSetWithClaims("db", "whenScaled: "+whenScaled, "replicas: "+replicas),
			append(arguments, "wait = false")...)
	}
	declare("Delete", "2")
	s.Apply()
	s.awaitPodCount(2)
	unchanged := s.UIDs("pvc/data-db-0", "pvc/data-db-1")

	t.Log("validate = false does not hide what the controller does")
	declare("Delete", "1", "validate = false")
	s.Plan().Warning(scaleDownLosesData).Says("data-db-1", "set that to Retain").Lacks("data-db-0")

	declare("Retain", "2")
	s.Apply().Lacks("Warning")
	declare("Retain", "1")
	s.Apply().Lacks("Warning")
	s.AwaitAbsence("pod/db-1")
	unchanged()
	s.Expect("pvc/data-db-1", "metadata.ownerReferences", nil)
}

// rbacBody has two Roles that allow everything, and a binding of one of them for each of two ServiceAccounts.
func rbacBody(ownBinding, ownRole, othersRole string) string {
	const rbac, rules = "rbac.authorization.k8s.io/v1", `rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`
	binding := func(name, role, account string) string {
		return Doc(rbac, "RoleBinding", name, "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+role+
			"}\nsubjects: [{kind: ServiceAccount, name: "+account+"}]")
	}
	return Docs(Doc(rbac, "Role", "first", rules), Doc(rbac, "Role", "second", rules), ConfigMap("conf", "1"),
		Doc("v1", "ServiceAccount", "deployer", ""),
		binding(ownBinding, ownRole, "deployer"), binding("others", othersRole, "other"))
}

func TestPlanWarnsOfALockOutAndItsAdviceAvoidsOne(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.28")
	const recreate, user = `recreate = ["RoleBinding/*"]`, "system:serviceaccount:SCENE:deployer"
	s.Bundle(rbacBody("own", "first", "first"))
	s.Apply()

	t.Log("an administrator needs none of these bindings")
	s.Bundle(rbacBody("own", "second", "second"), recreate)
	s.Plan().Says(WillRecreate).Lacks("lock the provider out")

	token := s.Request(http.MethodPost, s.Path("sa/deployer")+"/token", "{}")
	s.Connect(s.Cluster.Host, fieldpath.Text(token, "status", "token"))
	s.Plan().Warning(recreateLocksOut).Says("/SCENE/own gives rights to "+user, "a new name").Lacks("SCENE/others")

	s.Bundle(rbacBody("own", "first", "second"), recreate)
	s.Apply().Says(WillRecreate).Lacks("lock the provider out")

	t.Log("a new name changes the role, and locks nobody out")
	body := rbacBody("renamed", "second", "second")
	s.Bundle(body)
	renaming := s.Apply()
	s.Absent("rolebinding/own")
	s.Settled()

	t.Log("keep lets a destroy finish")
	warning := s.Run("plan", "-destroy").Warning(deleteLocksOut).Says("/SCENE/renamed gives rights to " + user)
	s.Bundle(body, `keep = ["RoleBinding/renamed", "Role/second", "ServiceAccount/deployer"]`)
	s.Apply()
	s.Destroy().Lacks("lock the provider out")
	s.Absent("cm/conf", "role/first", "rolebinding/others")

	warning.Says("keep", "binding", "role", "ServiceAccount")
	renaming.Lacks("lock the provider out")
}

func TestKeepWinsOverRecreateOnlyForData(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	declare := func(class, service, image, keep string) {
		s.Bundle(Docs(PVC("data", class), Job("migrate", image),
			StatefulSetWithClaims("db", "whenDeleted: Delete", "serviceName: "+service)),
			"wait = false", `recreate = ["*"]`, "force_destroy = true", "keep = "+keep)
	}
	const claimsAndJobs = `["PersistentVolumeClaim/*", "Job/*"]`
	declare("first", "first", "migrate:1", claimsAndJobs)
	s.Apply()
	s.AwaitOwner("pvc/data-db-0")
	unchanged := s.UIDs("pvc/data", "sts/db", "pvc/data-db-0")

	declare("second", "second", "migrate:2", claimsAndJobs)
	s.Fails("plan").Says("Error: Refusing to recreate what keep names",
		"PersistentVolumeClaim/data (yaml_body line 1): spec", "keep names it").
		Lacks("Job.batch/migrate (", "StatefulSet.apps/db (")

	t.Log("with the change to the data undone, the kept Job is recreated")
	declare("first", "first", "migrate:2", claimsAndJobs)
	s.Apply().Says(WillRecreate).Lacks("data would be lost", "with their data")
	s.Expect("job/migrate", "spec.template.spec.containers[0].image", "migrate:2")
	unchanged()

	t.Log("out of keep, the claims go, and the plan says so")
	declare("second", "second", "migrate:2", `["Job/*"]`)
	out := s.Apply()
	out.Warning(WillRecreate).Says("PersistentVolumeClaim/SCENE/data:", "its data would be lost", "data-db-0")
	s.Expect("pvc/data", "spec.storageClassName", "second")
	s.Expect("sts/db", "spec.serviceName", "second")
}
