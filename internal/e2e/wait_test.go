package e2e

import (
	"regexp"
	"testing"
)

func TestWaitFollowsRolloutsAndLogsProgress(t *testing.T) {
	s := newScene(t)
	s.Env = append(s.Env, "TF_LOG_PROVIDER=INFO")
	body := func(image string) string {
		return docs(deployment("web", image, "replicas: 2"), workload("StatefulSet", "db", image),
			workload("DaemonSet", "agent", image), configMap("conf", "1"),
			job("once", "slow"), doc("v1", "Pod", "single", "spec: {containers: [{name: app, image: slow}]}"),
			doc("storage.k8s.io/v1", "StorageClass", "SCENE",
				"provisioner: example.com/none\nvolumeBindingMode: WaitForFirstConsumer"), pvc("lazy", "SCENE"))
	}
	for _, image := range []string{"slow:1", "slow:2"} {
		s.bundle(body(image))
		s.apply().says("of 8 ready; waiting for", "8 of 8 ready")
		s.expect("deploy/web", "status.updatedReplicas", 2)
		s.expect("deploy/web", "status.replicas", 2)
		s.expect("sts/db", "status.updatedReplicas", 1)
		s.expect("sts/db", "status.readyReplicas", 1)
		s.expect("ds/agent", "status.updatedNumberScheduled", 2)
		s.expect("ds/agent", "status.numberAvailable", 2)
	}
	s.expect("job/once", "status.succeeded", 1)
	s.expect("pod/single", "status.phase", "Running")
	s.expect("pvc/lazy", "status.phase", "Pending")
}

func TestTimeoutNamesEachBlockerAndWhy(t *testing.T) {
	s := newScene(t)
	body := docs(deployment("no-image", "missing"), deployment("no-room", `web, resources: {requests: {cpu: "5000"}}`),
		deployment("fine", "web"),
		job("endless", "endless"), pvc("unbound", "none"), service("front", "type: LoadBalancer"))
	s.bundle(body, timeouts("12s"))
	s.fails("apply").says(
		"Deployment.apps/no-image (yaml_body line 1): timed out after 12s (timeouts.create)",
		"container app: ImagePullBackOff",
		"Unschedulable", "its last warning: FailedScheduling", "Job.batch/endless", "has not completed",
		"PersistentVolumeClaim/unbound", "last warning: ProvisioningFailed", "its load balancer has no address",
	).lacks("Deployment.apps/fine (")

	s.bundle(body, `skip_wait = ["*/no-*", "Job/*", "Service/front", "PersistentVolumeClaim/*"]`)
	s.apply()
}

func TestFailedJobOrPodFailsAtOnce(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(job("migrate", "failing"), deployment("never", "missing")))
	s.fails("apply").says("Job.batch/migrate (yaml_body line 1): failed: Failed=True: BackoffLimitExceeded",
		"container app: Error").lacks("timed out")
	s.bundle(doc("v1", "Pod", "single", "spec: {restartPolicy: Never, containers: [{name: app, image: failing}]}"),
		hcl("wait_for", `target = "*"`, `field = "status.never"`))
	s.fails("apply").says("Pod/single (yaml_body line 1): failed")
}

func TestCustomResourcesAreReadyByTheirConditions(t *testing.T) {
	s := newScene(t)
	s.installWidgets()
	s.bundle(widget("w", "{size: 1}"))
	s.apply()
	s.setStatus("widget/w", `{"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]}`)
	s.bundle(widget("w", "{size: 2}"), timeouts("3s"))
	s.fails("apply").says("has seen generation 1, not yet 2")
	s.setStatus("widget/w", `{"observedGeneration": 2,
		"conditions": [{"type": "Ready", "status": "False", "reason": "Warming", "message": "nearly"}]}`)
	s.fails("apply").says("Ready=False: Warming: nearly")
	s.bundle(widget("w", "{size: 2}"), hcl("wait_for", `target = "Widget/w"`, `condition = "Ready=False"`))
	s.apply()
}

func TestWaitForHoldsWithoutWaitByWatchOrByPolling(t *testing.T) {
	t.Parallel()
	for verbs, watches := range map[string]bool{
		"get, create, patch, list, watch": true,
		"get, create, patch, list":        false,
		"get, create, patch":              false,
	} {
		t.Run(verbs, func(t *testing.T) {
			s := newScene(t)
			s.installWidgets()
			s.actAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: [`+verbs+`]}]`)
			token := regexp.MustCompile(`token: "(.*)"`).FindStringSubmatch(readFile(t, s.Dir, "kubeconfig"))[1]
			p := s.proxy()
			s.connect(p.URL, token)
			s.bundle(docs(widget("a", "{}"), widget("b", "{}")), "wait = false",
				hcl("wait_for", `target = "Widget/*"`, `condition = "Synced"`),
				hcl("wait_for", `target = "Widget/b"`, `field = "status.port"`, `value = 80`))
			awaitReport := s.logProgress()
			finish := s.start()
			awaitReport("0 of 2 ready")
			if watches {
				eventually(t, "it is watching", func() bool { return len(p.seen("watch=true")) > 0 })
			}
			p.inject(nil)
			for _, name := range []string{"b", "a"} { // so that a watch has shown b when a is reported
				s.setStatus("widget/"+name, `{"port": 79, "conditions": [{"type": "Synced", "status": "True"}]}`)
			}
			awaitReport("1 of 2 ready; waiting for Widget.SCENE.example.com/SCENE/b")
			if watches {
				s.equal("the requests beside the watch", len(p.seen("^GET")), 0)
			} else {
				p.inject(nil)
				eventually(t, "it has polled twice more", func() bool { return len(p.seen("^GET")) >= 2 })
			}
			s.equal("status", s.attribute("status"), nil)
			s.setStatus("widget/b", `{"port": 80}`)
			out, err := finish(nil)
			if err != nil {
				t.Fatal(out.text)
			}
		})
	}
}

func TestSelfDeletingJobRunsOnlyWhenItsDocumentChanges(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	gone := func() { eventually(t, "the Job has gone", func() bool { return s.get("job/hook") == nil }) }
	s.bundle(docs(job("hook", "hook:1", "ttlSecondsAfterFinished: 0"), configMap("conf", "1")))
	s.apply()
	gone()
	s.settled().lacks("Warning")

	p.inject(nil)
	s.bundle(docs(job("hook", "hook:1", "ttlSecondsAfterFinished: 0"), configMap("conf", "2")),
		`name = "SCENE-renamed"`)
	s.apply()
	s.equal("the writes", p.writes(), []string{"PATCH conf"})

	p.inject(nil)
	s.bundle(docs(job("hook", "hook:1", "ttlSecondsAfterFinished: 0"), configMap("conf", "2")),
		`name = "SCENE-renamed"`, `sensitive_fields = { "Job/*" = ["spec.template"] }`)
	s.apply()
	s.equal("the writes", p.writes(), nil)

	t.Log("one that failed does not count as done")
	s.bundle(docs(job("hook", "slow-failing", "ttlSecondsAfterFinished: 0"), configMap("conf", "2")),
		`name = "SCENE-renamed"`)
	s.fails("apply").says("failed")
	gone()
	s.plan().says(`+ "Job.batch/hook"`)
}

func TestSelfDeletingJobRunsAgainInAnEmptiedCluster(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	declare := func(value string) {
		s.bundle(docs(job("hook", "hook", "ttlSecondsAfterFinished: 0"), configMap("conf", value)))
	}
	empty := func() {
		eventually(t, "the Job has gone", func() bool { return s.get("job/hook") == nil })
		s.remove("cm/conf")
		p.inject(nil)
	}
	declare("1")
	s.apply()

	empty()
	s.apply().says(`+ "Job.batch/hook"`)
	s.equal("the writes", p.writes(), []string{"PATCH conf", "PATCH hook"})

	t.Log("also when only the apply finds the cluster empty")
	empty()
	declare("2")
	s.apply("-refresh=false")
	s.equal("the writes", p.writes(), []string{"PATCH conf", "PATCH hook"})
}

func TestUnreadyWorkloadBlocksOnlyAnUpdateThatTouchesIt(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(deployment("web", "web:1"), configMap("conf", "1")))
	s.apply()
	s.patch("deploy/web", `{"spec": {"template": {"spec": {"nodeSelector": {"no": "node"}}}}}`)

	s.bundle(docs(deployment("web", "web:1"), configMap("conf", "2")), timeouts("30s"))
	s.apply()
	s.expect("cm/conf", "data.k", "2")
	s.settled()

	s.bundle(docs(deployment("web", "web:2"), configMap("conf", "2")), timeouts("4s"))
	s.fails("apply").says("Deployment.apps/web (yaml_body line 1): timed out")
}

func TestRolloutsThatAreLeftToTheUserAreNotAwaited(t *testing.T) {
	s := newScene(t)
	for _, image := range []string{"app:1", "app:2"} {
		s.bundle(docs(deployment("paused", image, "paused: true"),
			workload("DaemonSet", "agent", image, "updateStrategy: {type: OnDelete}")), timeouts("1m"))
		s.apply()
	}
	s.expect("ds/agent", "status.numberReady", at(s.get("ds/agent"), "status.desiredNumberScheduled"))
	s.expect("ds/agent", "status.updatedNumberScheduled", nil)
}
