package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	hooksLeftOut = "Hooks are left out"
	hooksWillRun = "Hooks will run"
	hooksWontRun = "Hooks will not run"
	hookFailed   = "A hook has failed"
)

// hook writes a name for doc, with the annotations of a Helm hook.
func hook(name, events, weight string) string {
	return fmt.Sprintf("%s, annotations: {helm.sh/hook: %q, helm.sh/hook-weight: %q}", name, events, weight)
}

// hookPod reads the ConfigMap settings.
func hookPod(name, image string) string {
	return doc("v1", "Pod", name, fmt.Sprintf(`spec: {restartPolicy: Never,
  containers: [{name: app, image: %s, envFrom: [{configMapRef: {name: settings}}]}]}`, image))
}

// recordOrder notes the name of each object that is applied. Before each, it notes those of the watched objects
// that have completed or become ready since, as "name done". The result returns the notes, and starts anew.
func (s *scene) recordOrder(watched ...string) (order func() string) {
	var mu sync.Mutex
	var notes []string
	seen := map[string]bool{}
	s.proxy().inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) && strings.Contains(r.Header.Get("Content-Type"), "apply-patch") {
			mu.Lock()
			for _, reference := range watched {
				object := s.get(reference)
				isDone := at(object, "status.phase") == "Succeeded" || at(object, "status.succeeded") != nil ||
					at(object, "status.readyReplicas") != nil
				if uid := fieldpath.Text(object, "metadata", "uid"); isDone && !seen[uid] {
					notes, seen[uid] = append(notes, path.Base(reference)+" done"), true
				}
			}
			notes = append(notes, path.Base(r.URL.Path))
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		text := strings.Join(slices.Compact(notes), ", ")
		notes = nil
		return text
	}
}

func TestHooksRunInOrderAndOncePerDocument(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		order := s.recordOrder("pod/check", "job/migrate", "deploy/web")
		chart := func(version, trigger string) {
			s.bundle(docs(
				job(hook("seed", "post-install", "0"), "seed:"+version),
				job(hook("notify", "post-install,post-upgrade", "1"), "notify", "ttlSecondsAfterFinished: 0"),
				deployment("web", "web:"+version),
				job(hook("migrate", "pre-install,pre-upgrade,pre-delete", "5"), "migrate:"+version),
				job(hook("backup", "pre-upgrade", "-9"), "backup:"+version),
				hookPod(hook("check", "pre-install,pre-upgrade", "-5"), "check:"+version),
				configMap("settings", "1"),
				job(hook("migrate", "pre-delete", "0"), "wipe"),
				hookPod(hook("smoke", "test", "0"), "smoke"),
			), fmt.Sprintf(`triggers = { "Pod/check" = %q, "Job/notify" = %[1]q }`, trigger))
		}

		chart("slow", "a")
		applied := s.apply().lacks("Pattern matches", hooksWillRun)
		applied.warning(hooksLeftOut).says("Job.batch/migrate (yaml_body line", "names pre-delete", "Pod/smoke")
		applied.warning(hooksWontRun).says("backup: it is for pre-upgrade, and this is an install").lacks("seed")
		s.equal("the install", order(),
			"settings, check, check done, migrate, migrate done, web, web done, seed, notify")
		s.absent("job/backup", "pod/smoke")
		eventually(t, "notify has deleted itself", func() bool { return s.get("job/notify") == nil })
		s.remove("pod/check") // as the garbage collector does with the Pods of a node that has gone
		s.settled().lacks("Warning")

		t.Log("a new version runs the hooks of an upgrade whose documents have changed")
		chart("2", "a")
		applied = s.apply()
		applied.warning(hooksWillRun).says("migrate: its document has changed", "backup", "check").
			says("seed: its document has changed (Helm would run it only at an install").lacks("notify")
		s.equal("the upgrade", order(), "backup, check, check done, migrate, migrate done, web, seed")
		sameSeed := s.uids("job/seed")
		s.patch("job/seed", `{"metadata": {"labels": {"seen": "yes"}}}`)
		s.settled().lacks("Warning")

		t.Log("a trigger runs a hook whose document is the same")
		sameMigration := s.uids("job/migrate")
		chart("2", "b")
		s.apply().lacks(hooksWontRun).warning(hooksWillRun).says(`check: triggers["Pod/check"] has changed`, "notify")
		s.equal("the triggered hooks", order(), "check, check done, notify")
		sameSeed()
		sameMigration()

		s.destroy()
		s.absent("job/seed", "job/migrate", "job/backup", "pod/check", "deploy/web")
	})
}

func TestFailedHookStopsTheApplyAndRunsAgain(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		chart := func(migration, value string, arguments ...string) {
			s.bundle(docs(
				job(hook("first", "pre-install,pre-upgrade", "1"), "first"),
				job(hook("migrate", "pre-install,pre-upgrade", "2"), migration),
				configMap("conf", value),
				job(hook("seed", "post-install", "0"), "seed"),
			), arguments...)
		}
		failsAnew := func() output {
			before := s.uid("job/migrate")
			out := s.fails("apply").says(hookFailed, "Job.batch/migrate (yaml_body line", "BackoffLimitExceeded")
			if s.uid("job/migrate") == before {
				t.Fatal("the hook has not run again")
			}
			return out
		}

		chart("failing", "1")
		failsAnew()
		sameFirst := s.uids("job/first")
		failsAnew().lacks("nothing will be deleted").warning(hooksWillRun).says("migrate: it failed").lacks("/first")
		s.absent("cm/conf", "job/seed")

		t.Log("the install goes on, even as an update")
		s.run("untaint", "kubeyaml_bundle.b")
		chart("migrate", "1")
		s.apply()
		s.exist("cm/conf", "job/seed")

		chart("failing", "2")
		failsAnew()
		s.expect("cm/conf", "data.k", "1")
		chart("failing", "2", `skip_wait = ["Job/migrate"]`)
		s.apply().warning(hooksWillRun).says("migrate: it failed")
		s.expect("cm/conf", "data.k", "2")
		sameFirst()
		s.settled()
	})
}

func TestWavesAreOrderedWithoutWaitAndAReleasedHookGoesWithItsNamespace(t *testing.T) {
	s := newScene(t)
	order := s.recordOrder()
	argo := func(name, annotation string) string {
		return "SCENE-own/" + name + ", annotations: {argocd.argoproj.io/" + annotation + "}"
	}
	body := func(smoke string) string {
		return docs(
			job(argo("after", "hook: PostSync"), "after"),
			configMap(argo("late", `sync-wave: "2"`), "1"),
			job(smoke, "smoke"),
			deployment(argo("early", `sync-wave: "-1"`), "missing"),
			job(argo("before", "hook: PreSync"), "endless"),
			namespace("SCENE-own"))
	}
	s.bundle(body("SCENE-own/smoke"), "wait = false")
	s.apply()
	s.equal("the order", order(), "SCENE-own, before, early, smoke, late, after")

	s.patch("job/SCENE-own/smoke", // as an earlier release would have applied it
		`{"metadata": {"annotations": {"argocd.argoproj.io/hook": "SyncFail"}}}`)
	s.bundle(body(argo("smoke", "hook: SyncFail")), "wait = false")
	s.apply().warning("Objects will be released").says("smoke: it is a hook that is left out")
	s.expect("job/SCENE-own/smoke", idLabel, nil)
	s.destroy().lacks("released")
	s.absent("ns/SCENE-own")
}

func TestFailedPodAndSelfDeletingHooksRunAgain(t *testing.T) {
	needsThorough(t)
	t.Parallel()
	name := hook("migrate", "pre-install,pre-upgrade", "0")
	for kind, migration := range map[string]func(image string) string{
		"Pod": func(image string) string { return hookPod(name, image) },
		"Job": func(image string) string { return job(name, image, "ttlSecondsAfterFinished: 0") },
	} {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t)
			order := s.recordOrder()
			chart := func(image, value string) {
				s.bundle(docs(migration(image), configMap("settings", "1"), configMap("conf", value)))
			}
			for _, value := range []string{"create", "update"} {
				chart("slow-failing", value)
				for range 2 {
					s.fails("apply").says(hookFailed)
					output{s, order()}.says("migrate").lacks("conf")
				}
				chart("migrate", value)
				s.apply()
				output{s, order()}.says("migrate", "conf")
				s.settled()
			}
		})
	}
}

func TestHookPodRunsAgainWithAServiceAccountThatIsNew(t *testing.T) {
	needsThorough(t)
	s := newScene(t)
	pod := hookPod(hook("check", "pre-install,pre-upgrade", "0"), "check")
	s.bundle(docs(pod, configMap("settings", "1")))
	s.apply()
	s.bundle(docs(strings.Replace(pod, "spec: {", "spec: {serviceAccountName: checker, ", 1),
		configMap("settings", "1"), doc("v1", "ServiceAccount", "checker", "")))
	s.apply()
	s.expect("pod/check", "spec.serviceAccountName", "checker")
}

func TestWriteOnlyAndUnknownHooks(t *testing.T) {
	needsThorough(t)
	s := newScene(t)
	s.needs("1.11")
	order := s.recordOrder("job/hidden")
	s.write("hidden.yaml", docs(job(hook("hidden", "pre-install,pre-upgrade", "canary"), "canary"),
		secret(hook("wipe", "pre-delete,canary", "0"), "canary")))
	apply := func(value, version string, arguments ...string) output {
		s.bundle(configMap("conf", value),
			append(arguments, `yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = "+version)...)
		return s.apply().lacks("canary")
	}
	apply("1", "1").says(hooksLeftOut, "is no whole number")
	s.equal("the install", order(), "hidden, hidden done, conf")
	apply("2", "1").lacks(hooksWillRun)
	s.equal("a change of the other body", order(), "conf")
	apply("2", "2").warning(hooksWillRun).says("hidden: it is write-only")
	s.equal("a new version", order(), "hidden")
	s.remove("job/hidden")
	apply("3", "2", "lifecycle { ignore_changes = [yaml_body_wo] }").lacks("are missing")
	s.equal("a change without the body", order(), "conf")
	s.settled()
	s.leaks("the state", s.stateText()+s.private())

	other := s.neighbour()
	other.bundle(job(hook("migrate", "pre-install,pre-upgrade", "0"), "one"), `name = "SCENE-other"`)
	other.apply()
	other.bundle(job(hook("migrate", "pre-install,pre-upgrade", "0"), "two"), `name = "SCENE-other"`,
		`yaml_body = timestamp() == "" ? "" : file("body.yaml")`)
	other.apply().says("Hooks may run")
	s.expect("job/migrate", "spec.template.spec.containers[0].image", "two")
}

func TestOwnWebhookThatIsDownLetsNothingOvertakeAHook(t *testing.T) {
	needsThorough(t)
	s := newScene(t)
	guard := doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", fmt.Sprintf(`webhooks:
- name: SCENE.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SCENE}}
  rules: [{apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}]`, deadURL()))
	s.bundle(docs(guard, configMap("conf", "1")))
	s.apply()
	eventually(t, "the webhook is in force", func() bool {
		_, err := s.cluster.Do(t.Context(), http.MethodPost, s.path("job")+"?dryRun=All", job("probe", "probe"))
		return err != nil
	})

	body := docs(guard, configMap("conf", "2"), job(hook("migrate", "pre-upgrade", "0"), "migrate"))
	s.bundle(body, timeouts("5s"))
	s.fails("apply").says("An admission webhook cannot be reached", "name its configuration in exclude")
	s.expect("cm/conf", "data.k", "1")
	s.bundle(body, `exclude = ["ValidatingWebhookConfiguration/SCENE"]`)
	s.apply()
	s.expect("job/migrate", "status.succeeded", 1)
	s.expect("cm/conf", "data.k", "2")
}

// The fixture testdata/upgrade/hooks was written by the first release, which applied hooks like any other object.
func earlierHooks(value string) string {
	return docs(
		configMap("conf", value),
		configMap(hook("early", "pre-install", "soon"), "1"),
		configMap(hook("smoke", "test-success", "0"), "1"),
		secret(hook("wipe", "pre-delete", "0"), "canary"))
}

func TestHooksThatTheFirstReleaseAppliedAreReleasedAtTheNextChange(t *testing.T) {
	s := newScene(t)
	s.restore("hooks")
	unchanged := s.uids("cm/conf", "cm/early", "secret/wipe")
	s.bundle(earlierHooks("1"))
	s.settled().lacks("Warning")
	s.remove("cm/smoke") // so that the plan has to parse the body
	s.settled().lacks("Warning")

	s.bundle(earlierHooks("2"))
	applied := s.apply().lacks("will be deleted", "canary", encoded("canary")).says("is no whole number")
	applied.warning("Objects will be released").says("Secret/SCENE/wipe: it is a hook that is left out").lacks("smoke")
	unchanged()
	s.expect("secret/wipe", idLabel, nil)
	s.absent("cm/smoke")
	s.settled()
}

func TestHooksThatTheFirstReleaseAppliedAreDestroyedWithTheirBundle(t *testing.T) {
	s := newScene(t)
	s.restore("hooks")
	s.bundle(earlierHooks("1"))
	s.exist("cm/smoke", "secret/wipe")
	s.destroy()
	s.absent("cm/conf", "cm/early", "cm/smoke", "secret/wipe")
}

var helmExample = example{
	before: func(s *scene) {
		chart := os.DirFS(filepath.Join(tools.Root(), "examples", "helm", "chart"))
		must(s.t, errors.Join(os.CopyFS(filepath.Join(s.Dir, "chart"), chart),
			s.Offer("registry.terraform.io/hashicorp/helm"), s.Offer("registry.opentofu.org/hashicorp/helm")))
		must(s.t, s.Init(s.t.Context(), providerDir))
		s.Env = append(s.Env, "TF_VAR_wait=true")
	},
	check: func(s *scene) {
		const migration = "job/default/shop-migrate"
		s.absent("pod/default/shop-test")
		s.apply("-var=tag=1.1").says(hooksLeftOut).warning(hooksWillRun).says("shop-migrate: its document has changed")
		s.expect(migration, "spec.template.spec.containers[0].image", "example.invalid/shop:1.1")
		s.expect(migration, "status.succeeded", 1)
		s.expect("deploy/default/shop-web", "spec.template.spec.containers[0].image", "example.invalid/shop:1.1")
	},
}
