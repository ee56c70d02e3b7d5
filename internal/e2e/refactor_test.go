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

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

const (
	overlapError = "Error: One plan both deletes and declares objects"
	adoptAlways  = `adopt = "always"`
)

// bundleBlock writes a resource in the scene's namespace.
func bundleBlock(label, name, body string, arguments ...string) string {
	fixed := []string{fmt.Sprintf("name = %q", name), `namespace = "SCENE"`, fmt.Sprintf("yaml_body = %q", body)}
	return hcl(fmt.Sprintf(`resource "kubeyaml_bundle" %q`, label), slices.Concat(fixed, arguments)...)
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
func (s *scene) applyDelayed(p *proxy, matches func(*http.Request) bool, rpc string, args ...string) (output, error) {
	s.t.Helper()
	var wasHeld atomic.Bool
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			wasHeld.Store(true)
			<-gate
		}
		next.ServeHTTP(w, r)
	})
	defer p.inject(nil)

	file, env := filepath.Join(s.t.TempDir(), "rpc.log"), s.Env
	s.Env = append(slices.Clip(env), "TF_LOG_PROVIDER=TRACE", "TF_LOG_PATH="+file)
	finish := s.start(args...)
	s.Env = env
	answered := regexp.MustCompile(`Served request.*tf_rpc=` + rpc)
	eventually(s.t, "the provider has answered "+rpc, func() bool {
		text, _ := os.ReadFile(file) // the CLI may not have created it yet
		return answered.Match(text)
	})
	open()
	out, err := finish(nil)
	if os.Getenv("SHOW_OUTPUT") != "" {
		s.t.Log(out.text)
	}
	if !wasHeld.Load() {
		s.t.Fatalf("no request was delayed:\n%s", out.text)
	}
	return out, err
}

// The bundle that is refactored has an object that stays and two that move, one of them cluster-scoped.
var (
	stayingBody      = configMap("stays", "1")
	movingBody       = docs(configMap("moves", "1"), doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", ""))
	wholeBody        = docs(stayingBody, movingBody)
	refactorObjects  = []string{"cm/stays", "cm/moves", "clusterrole/SCENE"}
	overlappingNames = []string{"ConfigMap/SCENE/moves", "ClusterRole.rbac.authorization.k8s.io/SCENE"}
)

const keepMoving = `keep = ["ConfigMap/moves", "ClusterRole/SCENE"]`

func (s *scene) idOf(label string) any {
	return at(s.state(), "resources[name="+label+"].instances[0].attributes.id")
}

// refactoring is an edit after which Terraform destroys one resource, and creates or updates another.
type refactoring struct {
	name, before, after string
	flags               []string
	// wayOut is what the error advises to add, and owner the label of the resource that ends up with the objects.
	wayOut, owner string
}

var (
	removedOld = hcl("removed", "from = kubeyaml_bundle.old", hcl("lifecycle", "destroy = false"))

	refactorings = []refactoring{{
		name:   "rename",
		before: bundleBlock("old", "SCENE", wholeBody),
		after:  bundleBlock("new", "SCENE", wholeBody),
		wayOut: movedBlock("kubeyaml_bundle.old", "new"), owner: "new",
	}, {
		name:   "module move without a refresh",
		before: bundleBlock("old", "SCENE", wholeBody),
		after:  hcl(`module "app"`, `source = "./app"`),
		flags:  []string{"-refresh=false"},
		wayOut: hcl("moved", "from = kubeyaml_bundle.old", "to = module.app.kubeyaml_bundle.new"), owner: "new",
	}, {
		name:   "count to for_each with adopt",
		before: bundleBlock("old", "SCENE", wholeBody, "count = 1"),
		after:  bundleBlock("old", "SCENE", wholeBody, `for_each = toset(["a"])`, adoptAlways),
		wayOut: movedBlock("kubeyaml_bundle.old[0]", `old["a"]`), owner: "old",
	}, {
		name:   "merge",
		before: bundleBlock("old", "SCENE-old", movingBody) + bundleBlock("new", "SCENE", stayingBody),
		after:  bundleBlock("new", "SCENE", wholeBody, adoptAlways),
		wayOut: removedOld, owner: "new",
	}}
)

func TestRefactoringIsRefusedInEitherOrderUntilItSaysWhatIsMeant(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		for _, r := range refactorings {
			t.Run(r.name, func(t *testing.T) {
				s := sceneOn(t, cli, shared)
				p := s.proxy()
				s.write("main.tf", r.before)
				s.apply()
				unchanged := s.uids(refactorObjects...)

				s.write("main.tf", r.after)
				if strings.HasPrefix(r.after, "module") {
					s.write("app/main.tf", tfrun.Requirement+bundleBlock("new", "SCENE", wholeBody))
					s.run("get")
				}
				for name, delayed := range delays {
					out, err := s.applyDelayed(p, delayed, "PlanResourceChange", r.flags...)
					if unchanged(); err == nil {
						t.Fatalf("%s: the plan was not refused:\n%s", name, out.text)
					}
					out.says(overlapError).says(overlappingNames...).says(oneLine(removedOld), adoptAlways,
						oneLine(movedBlock("kubeyaml_bundle.old", "new")), "keep = [")
					s.equal("the errors", out.count("Error:"), 1)
				}

				if r.wayOut == removedOld {
					s.needs("1.7")
				}
				s.write("more.tf", r.wayOut)
				s.apply().says("0 to destroy")
				unchanged()
				for _, reference := range refactorObjects {
					s.expect(reference, idLabel, s.idOf(r.owner))
				}
				s.settled()
			})
		}
	})
}

func TestSplitIsRefusedInEitherOrderUntilTheOldBundleKeeps(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		for _, order := range []struct{ old, new string }{{old: after("new")}, {new: after("old")}} {
			s := sceneOn(t, cli, shared)
			body := docs(movingBody, configMap("SCENE-own/inside", "1"))
			s.write("main.tf", bundleBlock("old", "SCENE", docs(stayingBody, namespace("SCENE-own"), body)))
			s.apply()
			unchanged := s.uids(append(refactorObjects, "ns/SCENE-own", "cm/SCENE-own/inside")...)

			s.write("more.tf", bundleBlock("new", "SCENE-new", body, adoptAlways, order.new))
			s.write("main.tf", bundleBlock("old", "SCENE", stayingBody, order.old))
			s.fails("apply").says(overlapError, "ConfigMap/SCENE-own/inside").says(overlappingNames...)
			unchanged()

			t.Log("the old bundle also drops the Namespace of an object that moves")
			s.write("main.tf", bundleBlock("old", "SCENE", stayingBody, order.old,
				`keep = ["ConfigMap/moves", "ClusterRole/SCENE", "ConfigMap/SCENE-own/inside"]`))
			s.apply().lacks("will be deleted")
			unchanged()
			for _, reference := range []string{"cm/moves", "clusterrole/SCENE", "cm/SCENE-own/inside"} {
				s.expect(reference, idLabel, s.idOf("new"))
			}
			s.expect("cm/stays", idLabel, s.idOf("old"))
			s.settled().lacks("Warning")
		}
	})
}

// With keep in its state, the old resource deletes nothing, and so the plan goes ahead.
func TestDestroyThatKeepsAndCreateMayBeAppliedInEitherOrder(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.proxy()
		s.write("main.tf", bundleBlock("first", "SCENE", movingBody, keepMoving))
		s.apply()
		unchanged := s.uids(refactorObjects...)
		for i, step := range []struct{ delay, name, adopt string }{
			{"create delayed", "SCENE", ""},
			{"destroy delayed", "SCENE", ""},
			{"create delayed", "SCENE-second", adoptAlways},
			{"destroy delayed", "SCENE-third", adoptAlways},
		} {
			t.Log(step)
			label := fmt.Sprint("next", i)
			s.write("main.tf", bundleBlock(label, step.name, movingBody, keepMoving, step.adopt))
			s.run("plan", "-out=reviewed").says("1 to add, 0 to change, 1 to destroy")
			if out, err := s.applyDelayed(p, delays[step.delay], "ApplyResourceChange", "reviewed"); err != nil {
				t.Fatalf("%v:\n%s", err, out.text)
			}
			unchanged()
			for _, reference := range []string{"cm/moves", "clusterrole/SCENE"} {
				s.expect(reference, "metadata.labels", map[string]any{"kubeyaml/id": s.idOf(label)})
			}
		}
		s.settled()
	})
}

func TestRenameWithAnUnknownBodyIsRefusedByItsName(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.write("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.apply()
	unchanged := s.uids(refactorObjects...)

	// The data source lets the test delay a plan that sends no request of its own.
	s.write("more.tf", objectSource("gate", "v1", "ServiceAccount", "default")+
		hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`,
			"depends_on = [data.kubeyaml_object.gate]"))
	s.await("sa/default")
	s.bundle(wholeBody, "yaml_body = terraform_data.body.output")
	for _, delayed := range []func(*http.Request) bool{pathHas("/serviceaccounts/default"), isSearchByID} {
		out, _ := s.applyDelayed(p, delayed, "PlanResourceChange")
		out.says(overlapError, "not known yet").says(overlappingNames...)
		unchanged()
	}

	t.Log("a bundle of another name is no overlap")
	s.bundle(configMap("other", "1"), "yaml_body = terraform_data.body.output", `name = "SCENE-other"`)
	s.plan().says("1 to destroy")
}

func TestRenameWithRemovedAndAdoptKeepsEveryObject(t *testing.T) {
	s := newScene(t)
	s.needs("1.7")
	s.write("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.apply()
	unchanged := s.uids(refactorObjects...)
	s.write("main.tf", removedOld+bundleBlock("new", "SCENE", docs(configMap("stays", "2"), movingBody), adoptAlways))
	s.apply()
	unchanged()
	s.expect("cm/stays", "data.k", "2")
	for _, reference := range refactorObjects {
		s.expect(reference, "metadata.labels", map[string]any{"kubeyaml/id": s.idOf("new")})
	}
	s.settled()
}

func TestOverlapIsFoundWithoutAnEditOfTheBundleThatDeclares(t *testing.T) {
	s := newScene(t)
	s.write("main.tf", bundleBlock("new", "SCENE-new", movingBody))
	s.apply()
	s.write("more.tf", bundleBlock("old", "SCENE", wholeBody, adoptAlways))
	s.apply("-target=kubeyaml_bundle.old")
	unchanged := s.uids(refactorObjects...)

	// Without a refresh, the first bundle has no news of its loss, and its plan is empty.
	for _, order := range []struct{ old, new string }{{old: after("new")}, {new: after("old")}} {
		s.write("main.tf", bundleBlock("new", "SCENE-new", movingBody, order.new))
		s.write("more.tf", bundleBlock("old", "SCENE", stayingBody, order.old))
		s.fails("apply", "-refresh=false").says(overlapError).says(overlappingNames...)
	}
	unchanged()
}

func TestOverlapIsFoundHoweverTheObjectIsSpelled(t *testing.T) {
	s := newScene(t)
	s.write("main.tf", bundleBlock("old", "SCENE", docs(wholeBody, namespace("SCENE-own"))))
	s.apply()

	role := doc("rbac.authorization.k8s.io/v1", "ClusterRole", "elsewhere/SCENE", "")
	s.bundle(docs(configMap("SCENE/moves", "1"), role, configMap("stays", "1")),
		`name = "SCENE-new"`, `namespace = "default"`, adoptAlways)
	s.fails("plan").says(overlapError).says(overlappingNames...).lacks("ConfigMap/SCENE/stays: bundle")
}

func TestPruneOfANamespaceOverlapsWithWhatAnotherBundleDeclaresInIt(t *testing.T) {
	s := newScene(t)
	inside := bundleBlock("new", "SCENE-new", configMap("SCENE-own/inside", "1"), after("old"))
	s.write("main.tf", bundleBlock("old", "SCENE", docs(stayingBody, namespace("SCENE-own")))+inside)
	s.apply()
	unchanged := s.uids("ns/SCENE-own", "cm/SCENE-own/inside")
	s.write("main.tf", bundleBlock("old", "SCENE", stayingBody, "force_destroy = true")+inside)
	s.fails("apply").says(overlapError, "ConfigMap/SCENE-own/inside")
	unchanged()
}

func TestReplacementsAreNoOverlap(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.proxy()
		s.bundle(wholeBody)
		p.inject(when(writeOf("moves"), broken))
		s.fails("apply")
		p.inject(nil)
		unchanged := s.uids(refactorObjects...)
		s.apply().says("is tainted")
		unchanged()

		t.Log("a replacement that also drops an object, and one whose body is not known yet")
		s.bundle(movingBody)
		s.apply("-replace=kubeyaml_bundle.b").says("1 added, 0 changed, 1 destroyed")
		s.absent("cm/stays")
		s.write("more.tf", hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
		s.bundle(movingBody, "yaml_body = terraform_data.body.output")
		s.apply("-replace=kubeyaml_bundle.b").says("2 added, 0 changed, 1 destroyed")

		unchanged = s.uids(refactorObjects...)
		s.bundle(movingBody, "yaml_body = terraform_data.body.output", createBeforeDestroy)
		s.apply("-replace=kubeyaml_bundle.b", "-replace=terraform_data.body").says("2 added, 0 changed, 2 destroyed")
		unchanged()
		s.expect("cm/moves", idLabel, s.attribute("id"))
		s.settled()
	})
}

// A replacement deletes all that the old instance has, whatever the new one declares.
func TestReplacementOverlapsWithABundleThatTakesItsObjects(t *testing.T) {
	s := newScene(t)
	s.write("main.tf", bundleBlock("old", "SCENE", wholeBody))
	s.apply()
	unchanged := s.uids("cm/moves", "clusterrole/SCENE")
	s.write("main.tf", bundleBlock("old", "SCENE", stayingBody)+bundleBlock("new", "SCENE-new", movingBody,
		adoptAlways))
	s.fails("apply", "-replace=kubeyaml_bundle.old").says(overlapError).says(overlappingNames...)
	unchanged()
}

func TestOneRunOfTerraformTestDoesNotAffectTheNext(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.6")
		s.write("main.tf", hcl(`variable "holder"`)+
			bundleBlock("old", "SCENE", wholeBody, `count = var.holder == "old" ? 1 : 0`)+
			bundleBlock("new", "SCENE", wholeBody, `count = var.holder == "new" ? 1 : 0`))
		var runs string
		for i, run := range [][2]string{
			{"plan", "new"}, {"apply", "old"}, {"plan", "none"}, {"plan", "old"}, {"apply", "none"}, {"apply", "new"},
		} {
			runs += hcl(fmt.Sprintf(`run "step%d"`, i), "command = "+run[0],
				hcl("variables", fmt.Sprintf("holder = %q", run[1])))
		}
		s.write("moves.tftest.hcl", runs)
		s.run("test").says("6 passed, 0 failed")
		s.absent(refactorObjects...)
	})
}
