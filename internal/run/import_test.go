package run_test

import (
	"net/http"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestImportedObjectIsNeverDeletedBeforeItsFirstApply(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Create("cm", ConfigMap("conf", "1"))
	s.Create("clusterrole", "metadata: {name: SCENE}")
	s.Bundle(ConfigMap("conf", "1"))
	for _, id := range []string{"v1//ConfigMap//conf//SCENE", "namespace=SCENE;v1//ConfigMap//conf",
		"apiVersion=v1,kind=ConfigMap,namespace=SCENE,name=conf",
		"ConfigMap/SCENE/conf,ClusterRole.rbac.authorization.k8s.io/SCENE"} {
		s.Run("import", "kubeyaml_bundle.b", id)
		p.Inject(When(func(r *http.Request) bool { return IsWrite(r) && r.URL.Query().Has("force") }, Broken))
		s.Fails("apply").Says("injected fault")
		p.Inject(nil)
		s.Destroy().Says("imported and never applied")
		s.Exist("cm/conf", "clusterrole/SCENE")
	}

	t.Log("an import authorises only the object that it saw")
	s.Run("import", "kubeyaml_bundle.b", "ConfigMap/SCENE/conf")
	s.Remove("cm/conf")
	s.Create("cm", ConfigMap("conf", "theirs"))
	s.Fails("plan").Says("not this bundle's")
}

func TestObjectMovesBetweenBundles(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("stays", "1"), Doc("v1", "ConfigMap", "moves", "data: {k: v, later: removed}")))
	s.Apply()
	unchanged := s.UIDs("cm/moves")
	next := s.neighbour()
	arguments := []string{`name = "SCENE-next"`, `adopt = "unowned"`, `field_manager = "next"`}
	next.Bundle(Doc("v1", "ConfigMap", "moves", "data: {k: v, later: removed}"), arguments...)
	next.Fails("plan").Says(`belongs to bundle "SCENE"`)

	s.Bundle(ConfigMap("stays", "1"), `keep = ["ConfigMap/moves"]`)
	s.Apply()
	next.TakeOver("cm/moves").Says(`ConfigMap/SCENE/moves: was released by bundle "SCENE"`)
	next.Bundle(ConfigMap("moves", "v"), arguments...)
	next.Apply()
	s.Destroy()
	unchanged()
	s.Expect("cm/moves", "data", map[string]string{"k": "v"})
}

func TestTakeoverUnderTheSameFieldManagerShowsWhatItResets(t *testing.T) {
	s := newScene(t)
	s.Bundle(Deployment("web", "web", "replicas: 3"), "wait = false", `keep = ["*"]`)
	s.Apply()

	again := s.neighbour() // as after a lost state
	again.Bundle(Deployment("web", "web"), "wait = false")
	again.Plan().Says("spec.replicas: 3 -> (absent)")

	s.Destroy()
	again.Bundle(Deployment("web", "web"), "wait = false", `name = "SCENE-next"`, `adopt = "unowned"`)
	again.Apply().Says("spec.replicas: 3 -> (absent)")
	s.Expect("deploy/web", "spec.replicas", 1)
}
