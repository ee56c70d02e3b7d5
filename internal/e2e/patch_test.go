package e2e

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// declarePatch writes kubeyaml_patch.LABEL to a file of its own. Its name is the label, unless an argument sets it.
func (s *scene) declarePatch(label, body string, arguments ...string) {
	if !slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "name =") }) {
		arguments = append(slices.Clip(arguments), `name = "`+label+`"`)
	}
	s.write(label+".yaml", body)
	s.write(label+".tf", hcl(`resource "kubeyaml_patch" "`+label+`"`,
		append(slices.Clip(arguments), `namespace = "SCENE"`, `yaml_body = file("`+label+`.yaml")`)...))
}

// patchInClear returns all that state holds of the first patch, but for its sensitive attributes.
func (s *scene) patchInClear() string {
	instance := at(s.state(), "resources[type=kubeyaml_patch].instances[0]")
	text := fieldpath.Text(instance, "private")
	for _, shown := range fieldpath.Map(instance, "attributes", "objects") {
		text += fieldpath.Text(shown)
	}
	return text
}

func TestPatchShowsRepairsAndRestores(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.create("cm", doc("v1", "ConfigMap", "conf", `data: {k: theirs, token: canary-a, text: "one\ntwo\n"}`))
		s.create("secret", doc("v1", "Secret", "login", "stringData: {password: canary-b, old: canary-c}"))
		conf, login := essence(s.get("cm/conf")), essence(s.get("secret/login"))
		body := docs(doc("v1", "ConfigMap", "conf", `data: {k: ours, token: canary-d, text: "one\nthree\n"}`),
			secret("login", "canary-e"), configMap("late", "ours"))
		arguments := []string{
			`name = "SCENE"`, `sensitive_fields = { "ConfigMap/conf" = ["data.token"] }`,
			`remove_fields = { "Secret/login" = ["stringData.old"] }`,
		}
		s.declarePatch("p", body, arguments...)
		awaitReport := s.logProgress()
		finish := s.start()
		awaitReport("waiting for ConfigMap/late to exist")
		s.create("cm", configMap("late", "theirs"))
		out, err := finish(nil)
		must(t, err)
		out.says(`ConfigMap/SCENE/conf: data.k: "theirs" (set by outsider) -> "ours"`, "- two + three",
			"data.password: (sensitive value) (set by outsider) -> (sensitive value)",
			"data.old: (sensitive value) (set by outsider) -> (absent)")
		out.warning("Objects to patch do not exist yet").says("ConfigMap/late")
		s.leaks("the output", out.text)
		s.expect("cm/late", "data.k", "ours")
		s.expect("cm/late", "metadata.labels", nil)
		s.expect("secret/login", "data", map[string]string{"password": encoded("canary-e")})

		s.patchAs("kubectl-edit", "cm/conf", `{"data": {"k": "stray", "token": "canary-f"}}`)
		s.leaks("the repair", s.apply().says(`"stray" -> "ours"`, "(set by kubectl-edit)").text)
		s.leaks("the state", s.patchInClear())

		t.Log("a rename without moved, and a second patch of the same name")
		s.write("p.tf", "")
		s.declarePatch("q", body, arguments...)
		s.declarePatch("r", configMap("late", "other"), `name = "SCENE"`)
		s.fails("plan").says("A patch is destroyed and created at once", "add a moved block", "two patches named")

		s.write("q.tf", "")
		s.write("r.tf", "")
		s.remove("cm/late")
		s.leaks("the destroy", s.apply().says(`data.k: "ours" -> "theirs"`, "no longer exist").text)
		s.equal("the ConfigMap", essence(s.get("cm/conf")), conf)
		s.equal("the Secret", essence(s.get("secret/login")), login)
	})
}

func TestPatchOnABundlesObject(t *testing.T) {
	s := newScene(t)
	declare := func(container string) {
		s.bundle(deployment("web", container, "replicas: 0"), `manual_changes = "revert"`)
	}
	declare("web:1, resources: {limits: {cpu: 1}}")
	s.declarePatch("p", onApp("env: [{name: X, value: x}], resources: {limits: {memory: 1Gi}}").body,
		"depends_on = [kubeyaml_bundle.b]")
	s.apply()

	t.Log("the bundle drops a mapping in which the patch has a field")
	declare("web:2")
	s.apply().says("0 to add, 1 to change", "limits.memory, which kubeyaml-patch/v1/p writes")
	s.expect("deploy/web", app+".resources.limits", map[string]string{"memory": "1Gi"})
	s.expect("deploy/web", app+".env[0].value", "x")
	s.settled().lacks("Warning")

	declare("web:2, env: [{name: X, value: x}]")
	s.declarePatch("q", onApp("image: web:3").body)
	s.fails("plan").says(`env[name=X].value is declared by bundle "SCENE", and is set by patch "p"`,
		`image is changed by patch "q", and is declared by bundle "SCENE"`)
}

func TestPatchThatIsTaintedKeepsTheEarlierValues(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.create("deploy", deployment("web", "web:1"))
		waitInVain := hcl("wait_for", `target = "Deployment/web"`, `condition = "Never"`)
		s.declarePatch("p", onApp("image: web:2").body, `on_destroy = "keep"`, waitInVain, timeouts("2s"))
		s.fails("apply").says("Patched objects are not ready", "The earlier values are in state")
		s.declarePatch("p", onApp("image: web:3").body)
		s.apply().says("must be replaced").lacks("not known")
		s.expect("deploy/web", app+".image", "web:3")
		s.destroy()
		s.expect("deploy/web", app+".image", "web:1")
	})
}

func TestPatchThatIsReplacedKeepsTheEarlierValues(t *testing.T) {
	needsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.create("cm", configMap("conf", "theirs"))
		s.declarePatch("p", configMap("conf", "ours"))
		s.apply()
		s.apply("-replace=kubeyaml_patch.p").lacks("not known")
		s.settled()

		s.declarePatch("p", configMap("conf", "ours"), createBeforeDestroy)
		s.apply("-replace=kubeyaml_patch.p").says("The new patch has been undone")
		s.apply()
		s.expect("cm/conf", "data.k", "ours")

		t.Log("a rename with moved, whose body is not known at plan")
		s.write("p.tf", hcl("moved", "from = kubeyaml_patch.p", "to = kubeyaml_patch.q")+
			hcl(`resource "terraform_data" "body"`, `input = file("p.yaml")`)+
			hcl(`resource "kubeyaml_patch" "q"`, `name = "q"`, `namespace = "SCENE"`,
				"yaml_body = terraform_data.body.output"))
		s.apply().says("not known until apply")
		s.settled()
		s.destroy()
		s.expect("cm/conf", "data.k", "theirs")
	})
}

func TestPatchThatIsInterruptedOrKilled(t *testing.T) {
	needsThorough(t)
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "theirs", syscall.SIGKILL: "ours"} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScene(t)
			s.create("cm", configMap("first", "theirs"))
			s.create("cm", configMap("second", "theirs"))
			s.declarePatch("p", docs(configMap("first", "ours"), configMap("second", "ours")))
			p := s.proxy()
			p.inject(when(writeOf("second"), func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			}))
			finish := s.start()
			eventually(t, "one is patched", func() bool { return at(s.get("cm/first"), "data.k") == "ours" })
			if out, err := finish(signal); err == nil {
				t.Fatalf("the apply succeeded:\n%s", out.text)
			}
			p.inject(nil)
			s.apply()
			s.settled()
			s.equal("a warning", s.destroy().count("Fields cannot be restored") > 0, signal == syscall.SIGKILL)
			s.expect("cm/first", "data.k", want)
			s.expect("cm/second", "data.k", "theirs")
		})
	}
}

func TestPatchRefusesBadInput(t *testing.T) {
	s := newScene(t)
	s.installWeb()
	for label, c := range map[string][]string{
		"typo":    {onApp("imag: web").body},
		"invalid": {onWeb("spec: {strategy: {type: Recreate}}").body},
		"null":    {onWeb("spec: {replicas: null}").body, `remove_fields = { "Service/web" = ["spec.type"] }`},
		"polite":  {onApp("image: web:2").body, "force_conflicts = false"},
		"kind":    {doc("apps/v1", "Deploymnt", "web", "")},
	} {
		s.declarePatch(label, c[0], c[1:]...)
	}
	s.fails("plan").says("imag is not a field of Deployment", "spec.strategy.rollingUpdate: Forbidden",
		"spec.replicas is null", `"Service/web" in remove_fields matches no document`, "image belongs to helm",
		"does not serve Deploymnt")
}

func TestPatchLeavesOutWhatIgnoreChangesNames(t *testing.T) {
	s := newScene(t)
	s.create("cm", configMap("conf", "theirs"))
	ignoring := hcl("lifecycle", "ignore_changes = [yaml_body]")
	s.declarePatch("p", configMap("conf", "planned"), ignoring)
	s.apply()
	s.declarePatch("p", configMap("conf", "ignored"), ignoring, "wait = false")
	s.apply().says("1 changed")
	s.expect("cm/conf", "data.k", "planned")
}
