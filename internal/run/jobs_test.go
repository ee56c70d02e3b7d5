package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const pruneWaits = "The prune of some objects waits for Jobs"

// startJob starts a Job outside the bundle, which reads a ConfigMap and does not end by itself.
func (s *scene) startJob(configMap string) {
	s.Await("sa/default")
	s.Create("job", Doc("batch/v1", "Job", "nightly", `spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: endless, envFrom: [{configMapRef: {name: `+configMap+`}}]}]`))
}

// endJob has the Job's controller fail it.
func (s *scene) endJob() {
	s.Patch("job/nightly", `{"spec": {"activeDeadlineSeconds": 1}}`)
	s.KubectlHere("", "wait", "--for=condition=Failed", "job/nightly")
}

func TestConfigMapOfARunningJobIsPrunedOnceThatHasEnded(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("old", "1"), ConfigMap("unused", "1")))
	s.Apply()
	s.startJob("old")
	unchanged := s.UIDs("cm/old")

	s.Bundle(ConfigMap("new", "1"))
	planned := s.Plan()
	planned.Warning(pruneWaits).Says("ConfigMap/SCENE/old: it is used by Job.batch/SCENE/nightly")
	planned.Warning("Objects will be deleted").Says("unused").Lacks("SCENE/old")
	s.Apply()
	s.Absent("cm/unused")
	s.Equal("the status", s.Attribute("status"), "applied")
	s.Settled().Lacks("Warning")

	s.Bundle(ConfigMap("new", "2"))
	s.Apply().Says(pruneWaits)
	unchanged()
	s.Expect("cm/old", IDLabel, s.Attribute("id"))

	s.endJob()
	s.Apply().Says(`- "ConfigMap/old"`, "Objects will be deleted").Lacks(pruneWaits)
	s.Absent("cm/old")
	s.Settled()
}

func TestWaitingPruneSurvivesAChangeOfNamespace(t *testing.T) {
	s := newScene(t)
	s.Create("ns", "metadata: {name: SCENE-next}")
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.startJob("conf")
	s.Bundle(ConfigMap("conf", "1"), `namespace = "SCENE-next"`)
	s.Apply().Says(pruneWaits)
	s.Settled()

	s.Remove("job/nightly")
	s.Apply().Says(`- "ConfigMap/SCENE/conf"`)
	s.Absent("cm/conf")
	s.Exist("cm/SCENE-next/conf")
	s.Settled()
}

func TestWaitingPruneCanBeUndoneAndDoesNotHoldUpADestroy(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("old", "1"))
	s.Apply()
	s.startJob("old")
	unchanged := s.UIDs("cm/old")
	s.Bundle(EmptyList)
	s.Apply().Says(pruneWaits)

	s.Bundle(ConfigMap("old", "2"))
	s.Apply().Lacks("Warning")
	s.Expect("cm/old", "data.k", "2")
	s.Settled()

	s.Bundle(ConfigMap("new", "1"))
	s.Apply().Says(pruneWaits)
	unchanged()
	s.Destroy().Lacks(pruneWaits)
	s.Absent("cm/old", "cm/new")
}

func TestRollbackMeetsAWaitingPrune(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.Bundle(Docs(ConfigMap("old", "1"), Namespace("SCENE-stuck")), rollsBack)
	s.Apply()
	s.startJob("old")
	before := Docs(ConfigMap("conf", "1"), Namespace("SCENE-stuck"))
	s.Bundle(before, rollsBack)
	s.Apply().Says(pruneWaits)

	proxy.Inject(When(WriteOf(s.Expand("SCENE-stuck")), notToday))
	s.Bundle(ConfigMap("conf", "2"), rollsBack)
	s.Fails("apply").Says("conf: rolled back")
	s.Expect("cm/old", IDLabel, s.Attribute("id"))

	s.Remove("job/nightly")
	s.Fails("apply").Says("conf: rolled back", "SCENE/old: pruned")
	s.Absent("cm/old")
	s.Bundle(before, rollsBack)
	s.Settled()
}
