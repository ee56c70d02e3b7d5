package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

const overlapError = "Error: One plan both deletes and declares objects"

// bundleBlock writes a resource in the scene's namespace.
func bundleBlock(label, name, body string, arguments ...string) string {
	fixed := []string{fmt.Sprintf("name = %q", name), `namespace = "SCENE"`, fmt.Sprintf("yaml_body = %q", body)}
	return HCL(fmt.Sprintf(`resource "kubeyaml_bundle" %q`, label), slices.Concat(fixed, arguments)...)
}

func after(label string) string { return "depends_on = [kubeyaml_bundle." + label + "]" }

// isDryRun holds up a resource that declares objects, which is planned again just before it is applied.
func isDryRun(r *http.Request) bool { return r.URL.Query().Has("dryRun") }

// isSearchByID holds up a destroy or its plan, both of which search every kind for the bundle's id.
func isSearchByID(r *http.Request) bool {
	return r.URL.Path == "/api/v1/podtemplates" && strings.HasPrefix(r.URL.Query().Get("labelSelector"), "kubeyaml/id=")
}

var delays = map[string]func(*http.Request) bool{"create delayed": isDryRun, "destroy delayed": isSearchByID}

// applyDelayed orders two resources that Terraform does not order.
// It holds the requests that match until the provider has answered one call of the given RPC.
func (s *scene) applyDelayed(p *Proxy, matches func(*http.Request) bool, rpc string, args ...string) (Output, error) {
	s.T.Helper()
	var wasHeld atomic.Bool
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			wasHeld.Store(true)
			<-gate
		}
		next.ServeHTTP(w, r)
	})
	defer p.Inject(nil)

	file, env := filepath.Join(s.T.TempDir(), "rpc.log"), s.Env
	s.Env = append(slices.Clip(env), "TF_LOG_PROVIDER=TRACE", "TF_LOG_PATH="+file)
	finish := s.start(args...)
	s.Env = env
	answered := regexp.MustCompile(`Served request.*tf_rpc=` + rpc)
	Eventually(s.T, "the provider has answered "+rpc, func() bool {
		text, _ := os.ReadFile(file) // the CLI may not have created it yet
		return answered.Match(text)
	})
	open()
	out, err := finish(nil)
	if os.Getenv("SHOW_OUTPUT") != "" {
		s.T.Log(out.Text)
	}
	if !wasHeld.Load() {
		s.T.Fatalf("no request was delayed:\n%s", out.Text)
	}
	return out, err
}

// The bundle that is refactored has an object that stays and two that move, one of them cluster-scoped.
var (
	stayingBody      = ConfigMap("stays", "1")
	movingBody       = Docs(ConfigMap("moves", "1"), Doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", ""))
	wholeBody        = Docs(stayingBody, movingBody)
	refactorObjects  = []string{"cm/stays", "cm/moves", "clusterrole/SCENE"}
	overlappingNames = []string{"ConfigMap/SCENE/moves", "ClusterRole.rbac.authorization.k8s.io/SCENE"}
)

const keepMoving = `keep = ["ConfigMap/moves", "ClusterRole/SCENE"]`

func (s *scene) idOf(label string) any {
	return At(s.State(), "resources[name="+label+"].instances[0].attributes.id")
}

// refactoring is an edit after which Terraform destroys one resource, and creates or updates another.
type refactoring struct {
	name, before, after string
	flags               []string
	// wayOut is what the error advises to add, and owner the label of the resource that ends up with the objects.
	wayOut, owner string
}

var (
	removedOld = HCL("removed", "from = kubeyaml_bundle.old", HCL("lifecycle", "destroy = false"))

	refactorings = []refactoring{{
		name:   "rename",
		before: bundleBlock("old", "SCENE", wholeBody),
		after:  bundleBlock("new", "SCENE", wholeBody),
		wayOut: movedBlock("kubeyaml_bundle.old", "new"), owner: "new",
	}, {
		name:   "module move without a refresh",
		before: bundleBlock("old", "SCENE", wholeBody),
		after:  HCL(`module "app"`, `source = "./app"`),
		flags:  []string{"-refresh=false"},
		wayOut: HCL("moved", "from = kubeyaml_bundle.old", "to = module.app.kubeyaml_bundle.new"), owner: "new",
	}, {
		name:   "count to for_each with adopt",
		before: bundleBlock("old", "SCENE", wholeBody, "count = 1"),
		after:  bundleBlock("old", "SCENE", wholeBody, `for_each = toset(["a"])`, AdoptAlways),
		wayOut: movedBlock("kubeyaml_bundle.old[0]", `old["a"]`), owner: "old",
	}, {
		name:   "merge",
		before: bundleBlock("old", "SCENE-old", movingBody) + bundleBlock("new", "SCENE", stayingBody),
		after:  bundleBlock("new", "SCENE", wholeBody, AdoptAlways),
		wayOut: removedOld, owner: "new",
	}}
)

func TestRefactoringIsRefusedInEitherOrderUntilItSaysWhatIsMeant(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		for _, r := range refactorings {
			t.Run(r.name, func(t *testing.T) {
				s := sceneOn(t, cli, shared)
				p := s.Proxy()
				s.WriteFile("main.tf", r.before)
				s.Apply()
				unchanged := s.UIDs(refactorObjects...)

				s.WriteFile("main.tf", r.after)
				if strings.HasPrefix(r.after, "module") {
					s.WriteFile("app/main.tf", tfrun.Requirement+bundleBlock("new", "SCENE", wholeBody))
					s.Run("get")
				}
				for name, delayed := range delays {
					out, err := s.applyDelayed(p, delayed, "PlanResourceChange", r.flags...)
					if unchanged(); err == nil {
						t.Fatalf("%s: the plan was not refused:\n%s", name, out.Text)
					}
					out.Says(overlapError).Says(overlappingNames...).Says(OneLine(removedOld), AdoptAlways,
						OneLine(movedBlock("kubeyaml_bundle.old", "new")), "keep = [")
					s.Equal("the errors", out.Count("Error:"), 1)
				}

				if r.wayOut == removedOld {
					s.needs("1.7")
				}
				s.WriteFile("more.tf", r.wayOut)
				s.Apply().Says("0 to destroy")
				unchanged()
				for _, reference := range refactorObjects {
					s.Expect(reference, IDLabel, s.idOf(r.owner))
				}
				s.Settled()
			})
		}
	})
}

func TestSplitIsRefusedInEitherOrderUntilTheOldBundleKeeps(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		for _, order := range []struct{ old, new string }{{old: after("new")}, {new: after("old")}} {
			s := sceneOn(t, cli, shared)
			body := Docs(movingBody, ConfigMap("SCENE-own/inside", "1"))
			s.WriteFile("main.tf", bundleBlock("old", "SCENE", Docs(stayingBody, Namespace("SCENE-own"), body)))
			s.Apply()
			unchanged := s.UIDs(append(refactorObjects, "ns/SCENE-own", "cm/SCENE-own/inside")...)

			s.WriteFile("more.tf", bundleBlock("new", "SCENE-new", body, AdoptAlways, order.new))
			s.WriteFile("main.tf", bundleBlock("old", "SCENE", stayingBody, order.old))
			s.Fails("apply").Says(overlapError, "ConfigMap/SCENE-own/inside").Says(overlappingNames...)
			unchanged()

			t.Log("the old bundle also drops the Namespace of an object that moves")
			s.WriteFile("main.tf", bundleBlock("old", "SCENE", stayingBody, order.old,
				`keep = ["ConfigMap/moves", "ClusterRole/SCENE", "ConfigMap/SCENE-own/inside"]`))
			s.Apply().Lacks("will be deleted")
			unchanged()
			for _, reference := range []string{"cm/moves", "clusterrole/SCENE", "cm/SCENE-own/inside"} {
				s.Expect(reference, IDLabel, s.idOf("new"))
			}
			s.Expect("cm/stays", IDLabel, s.idOf("old"))
			s.Settled().Lacks("Warning")
		}
	})
}

// With keep in its state, the old resource deletes nothing, and so the plan goes ahead.
func TestDestroyThatKeepsAndCreateMayBeAppliedInEitherOrder(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.Proxy()
		s.WriteFile("main.tf", bundleBlock("first", "SCENE", movingBody, keepMoving))
		s.Apply()
		unchanged := s.UIDs(refactorObjects...)
		for i, step := range []struct{ delay, name, adopt string }{
			{"create delayed", "SCENE", ""},
			{"destroy delayed", "SCENE", ""},
			{"create delayed", "SCENE-second", AdoptAlways},
			{"destroy delayed", "SCENE-third", AdoptAlways},
		} {
			t.Log(step)
			label := fmt.Sprint("next", i)
			s.WriteFile("main.tf", bundleBlock(label, step.name, movingBody, keepMoving, step.adopt))
			s.Run("plan", "-out=reviewed").Says("1 to add, 0 to change, 1 to destroy")
			if out, err := s.applyDelayed(p, delays[step.delay], "ApplyResourceChange", "reviewed"); err != nil {
				t.Fatalf("%v:\n%s", err, out.Text)
			}
			unchanged()
			for _, reference := range []string{"cm/moves", "clusterrole/SCENE"} {
				s.Expect(reference, "metadata.labels", map[string]any{"kubeyaml/id": s.idOf(label)})
			}
		}
		s.Settled()
	})
}

func TestRenameWithAnUnknownBodyIsRefusedByItsName(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.Apply()
	unchanged := s.UIDs(refactorObjects...)

	// The data source lets the test delay a plan that sends no request of its own.
	s.WriteFile("more.tf", objectSource("gate", "v1", "ServiceAccount", "default")+
		HCL(`resource "terraform_data" "body"`, `input = file("body.yaml")`,
			"depends_on = [data.kubeyaml_object.gate]"))
	s.Await("sa/default")
	s.Bundle(wholeBody, "yaml_body = terraform_data.body.output")
	for _, delayed := range []func(*http.Request) bool{PathHas("/serviceaccounts/default"), isSearchByID} {
		out, _ := s.applyDelayed(p, delayed, "PlanResourceChange")
		out.Says(overlapError, "not known yet").Says(overlappingNames...)
		unchanged()
	}

	t.Log("a bundle of another name is no overlap")
	s.Bundle(ConfigMap("other", "1"), "yaml_body = terraform_data.body.output", `name = "SCENE-other"`)
	s.Plan().Says("1 to destroy")
}

func TestRenameWithRemovedAndAdoptKeepsEveryObject(t *testing.T) {
	s := newScene(t)
	s.needs("1.7")
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.Apply()
	unchanged := s.UIDs(refactorObjects...)
	s.WriteFile("main.tf",
		removedOld+bundleBlock("new", "SCENE", Docs(ConfigMap("stays", "2"), movingBody), AdoptAlways))
	s.Apply()
	unchanged()
	s.Expect("cm/stays", "data.k", "2")
	for _, reference := range refactorObjects {
		s.Expect(reference, "metadata.labels", map[string]any{"kubeyaml/id": s.idOf("new")})
	}
	s.Settled()
}

func TestOverlapIsFoundWithoutAnEditOfTheBundleThatDeclares(t *testing.T) {
	s := newScene(t)
	s.WriteFile("main.tf", bundleBlock("new", "SCENE-new", movingBody))
	s.Apply()
	s.WriteFile("more.tf", bundleBlock("old", "SCENE", wholeBody, AdoptAlways))
	s.Apply("-target=kubeyaml_bundle.old")
	unchanged := s.UIDs(refactorObjects...)

	// Without a refresh, the first bundle has no news of its loss, and its plan is empty.
	for _, order := range []struct{ old, new string }{{old: after("new")}, {new: after("old")}} {
		s.WriteFile("main.tf", bundleBlock("new", "SCENE-new", movingBody, order.new))
		s.WriteFile("more.tf", bundleBlock("old", "SCENE", stayingBody, order.old))
		s.Fails("apply", "-refresh=false").Says(overlapError).Says(overlappingNames...)
	}
	unchanged()
}

func TestOverlapIsFoundHoweverTheObjectIsSpelled(t *testing.T) {
	s := newScene(t)
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", Docs(wholeBody, Namespace("SCENE-own"))))
	s.Apply()

	role := Doc("rbac.authorization.k8s.io/v1", "ClusterRole", "elsewhere/SCENE", "")
	s.Bundle(Docs(ConfigMap("SCENE/moves", "1"), role, ConfigMap("stays", "1")),
		`name = "SCENE-new"`, `namespace = "default"`, AdoptAlways)
	s.Fails("plan").Says(overlapError).Says(overlappingNames...).Lacks("ConfigMap/SCENE/stays: bundle")
}

func TestPruneOfANamespaceOverlapsWithWhatAnotherBundleDeclaresInIt(t *testing.T) {
	s := newScene(t)
	inside := bundleBlock("new", "SCENE-new", ConfigMap("SCENE-own/inside", "1"), after("old"))
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", Docs(stayingBody, Namespace("SCENE-own")))+inside)
	s.Apply()
	unchanged := s.UIDs("ns/SCENE-own", "cm/SCENE-own/inside")
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", stayingBody, "force_destroy = true")+inside)
	s.Fails("apply").Says(overlapError, "ConfigMap/SCENE-own/inside")
	unchanged()
}

func TestReplacementsAreNoOverlap(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.Proxy()
		s.Bundle(wholeBody)
		p.Inject(When(WriteOf("moves"), Broken))
		s.Fails("apply")
		p.Inject(nil)
		unchanged := s.UIDs(refactorObjects...)
		s.Apply().Says("is tainted")
		unchanged()

		t.Log("a replacement that also drops an object, and one whose body is not known yet")
		s.Bundle(movingBody)
		s.Apply("-replace=kubeyaml_bundle.b").Says("1 added, 0 changed, 1 destroyed")
		s.Absent("cm/stays")
		s.WriteFile("more.tf", HCL(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
		s.Bundle(movingBody, "yaml_body = terraform_data.body.output")
		s.Apply("-replace=kubeyaml_bundle.b").Says("2 added, 0 changed, 1 destroyed")

		unchanged = s.UIDs(refactorObjects...)
		s.Bundle(movingBody, "yaml_body = terraform_data.body.output", createBeforeDestroy)
		s.Apply("-replace=kubeyaml_bundle.b", "-replace=terraform_data.body").Says("2 added, 0 changed, 2 destroyed")
		unchanged()
		s.Expect("cm/moves", IDLabel, s.Attribute("id"))
		s.Settled()
	})
}

// A replacement deletes all that the old instance has, whatever the new one declares.
func TestReplacementOverlapsWithABundleThatTakesItsObjects(t *testing.T) {
	s := newScene(t)
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.Apply()
	unchanged := s.UIDs("cm/moves", "clusterrole/SCENE")
	s.WriteFile("main.tf", bundleBlock("old", "SCENE", stayingBody)+bundleBlock("new", "SCENE-new", movingBody,
		AdoptAlways))
	s.Fails("apply", "-replace=kubeyaml_bundle.old").Says(overlapError).Says(overlappingNames...)
	unchanged()
}

func TestOneRunOfTerraformTestDoesNotAffectTheNext(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.6")
		s.WriteFile("main.tf", HCL(`variable "holder"`)+
			bundleBlock("old", "SCENE", wholeBody, `count = var.holder == "old" ? 1 : 0`)+
			bundleBlock("new", "SCENE", wholeBody, `count = var.holder == "new" ? 1 : 0`))
		var runs string
		for i, run := range [][2]string{
			{"plan", "new"}, {"apply", "old"}, {"plan", "none"}, {"plan", "old"}, {"apply", "none"}, {"apply", "new"},
		} {
			runs += HCL(fmt.Sprintf(`run "step%d"`, i), "command = "+run[0],
				HCL("variables", fmt.Sprintf("holder = %q", run[1])))
		}
		s.WriteFile("moves.tftest.hcl", runs)
		s.Run("test").Says("6 passed, 0 failed")
		s.Absent(refactorObjects...)
	})
}
