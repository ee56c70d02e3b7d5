package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
)

const noBody = "yaml_body = null"

func sourceAt(path string) string { return hcl("source", fmt.Sprintf("path = %q", path)) }

func sourceFrom(url, text string) string {
	return hcl("source", fmt.Sprintf("url = %q", url), fmt.Sprintf("sha256 = %q", digestOf(text)))
}

func digestOf(text string) string { return archive.File{Text: text}.Entry().SHA256 }

// fileServer serves one text at every path.
func fileServer(t *testing.T, text string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, text)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAFolderIsABundle(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.bundle(docs(configMap("a", "1"), secret("login", "first-password")))
		s.apply()

		s.write("m/README.md", "# Manifests\n\nNot: [YAML")
		s.write("m/a.yaml", configMap("a", "1"))
		s.write("m/deep/b.yml", "# The login\n"+strings.Replace(secret("login", "first-password"), "kind", "knid", 1))
		s.bundle("", noBody, sourceAt("m"))
		s.fails("plan").says("m/deep/b.yml line 2").lacks("README", "first-password")

		s.write("m/deep/b.yml", secret("login", "first-password"))
		p := s.proxy()
		s.apply().lacks("first-password", encoded("first-password"), "~ objects")
		s.equal("the writes of a move from yaml_body to source", len(p.writes()), 0)
		s.write("m/a.yaml", "# A comment is no change.\n"+configMap("a", "1"))
		s.settled()

		s.write("m/deep/b.yml", secret("login", "second-password"))
		s.run("plan", "-out=saved").says("Secret/login").lacks("second-password", encoded("second-password"))
		s.write("m/deep/b.yml", secret("login", "unreviewed-password"))
		refusal, err := s.Run(t.Context(), "apply", "saved")
		s.equal("whether the apply failed", err != nil, true)
		output{s, refusal}.says("source[0].archive").lacks("unreviewed-password", encoded("unreviewed-password"))
		s.equal("the writes after an edit that no plan showed", len(p.writes()), 0)
		s.apply().lacks("unreviewed-password", encoded("unreviewed-password"))
		s.expect("secret/login", "data.password", encoded("unreviewed-password"))

		must(t, os.RemoveAll(filepath.Join(s.Dir, "m")))
		s.fails("plan").says("m does not exist").lacks("will be deleted")
		s.bundle("", noBody, sourceAt("m"), hcl("lifecycle", "ignore_changes = [source]"))
		s.settled()
		s.patch("cm/a", `{"data": {"k": "edited"}}`)
		s.apply("-refresh-only").says("edited")
		s.run("destroy", "-auto-approve", "-refresh=false")
		s.absent("cm/a", "secret/login")
	})
}

func TestIgnoringOneSourceLeavesTheOthersInForce(t *testing.T) {
	s := newScene(t)
	declare := func(value string, arguments ...string) {
		s.write("a.yaml", configMap("a", value))
		s.write("b.yaml", configMap("b", value))
		s.bundle("", append(arguments, noBody, sourceAt("a.yaml"), sourceAt("b.yaml"))...)
	}
	declare("1")
	s.apply()
	declare("2", hcl("lifecycle", "ignore_changes = [source[0]]"))
	s.apply()
	s.expect("cm/a", "data.k", "1")
	s.expect("cm/b", "data.k", "2")
}

func TestAURLIsFetchedOnce(t *testing.T) {
	s := newScene(t)
	text := configMap("fetched", "1")
	server := fileServer(t, text)
	url := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/install.yaml?token=hunter2"
	s.bundle(configMap("own", "1"), hcl("source", fmt.Sprintf("url = sensitive(%q)", url)))
	s.fails("plan").says(server.URL+"/install.yaml: a url needs its sha256", digestOf(text)).lacks("hunter2")

	block := hcl("source", fmt.Sprintf("url = sensitive(%q)", url), fmt.Sprintf("sha256 = %q", digestOf(text)))
	s.bundle(configMap("own", "1"), block)
	s.apply().lacks("hunter2")
	server.Close()
	s.write("more.yaml", configMap("more", "1"))
	s.write("path.tf", hcl(`resource "terraform_data" "path"`, `input = "more.yaml"`))
	s.bundle(configMap("own", "1"), hcl("source", "path = terraform_data.path.output"), block)
	s.apply().says("not known until apply").lacks("hunter2")
	s.exist("cm/fetched", "cm/own", "cm/more")

	s.write("main.tf", "")
	s.apply()
	s.absent("cm/fetched", "cm/own", "cm/more")
}

func TestAnOverlayIsBuiltLikeKustomizeDoes(t *testing.T) {
	s := newScene(t)
	s.write("base/web.yaml",
		deployment("web", "web:1, envFrom: [{configMapRef: {name: conf}}, {secretRef: {name: key}}]"))
	s.write("base/kustomization.yaml", "resources: [web.yaml]\nconfigMapGenerator: [{name: conf, literals: [A=base]}]")
	s.write("prod/key.env", "KEY=a-generated-secret\n")
	overlay := func(level string) {
		s.write("prod/kustomization.yaml", `resources: [../base]
namePrefix: prod-
labels: [{pairs: {tier: prod}}]
images: [{name: web, newTag: "2"}]
replicas: [{name: web, count: 2}]
secretGenerator: [{name: key, envs: [key.env]}]
configMapGenerator: [{name: conf, behavior: merge, literals: [LEVEL=`+level+`]}]`)
	}
	generated := func() string {
		const path = "spec.template.spec.containers[0].envFrom[0].configMapRef.name"
		return "cm/" + fieldpath.Text(at(s.get("deploy/prod-web"), path))
	}
	overlay("info")
	s.bundle("", noBody, sourceAt("prod"))
	s.apply().lacks("a-generated-secret", encoded("a-generated-secret"))

	kustomize, err := tools.Path("kustomize")
	must(t, err)
	printed, err := exec.CommandContext(t.Context(), kustomize, "build", filepath.Join(s.Dir, "prod")).Output()
	must(t, err)
	stored, err := archive.Decode(fieldpath.Text(s.attribute("source[0].archive")))
	must(t, err)
	files, err := stored.Unpack()
	must(t, err)
	s.equal("what was built", files, []archive.File{{Name: "kustomize build prod", Text: string(printed)}})

	old, p := generated(), s.proxy()
	var updatedAtPrune any
	isDelete := func(r *http.Request) bool { return r.Method == http.MethodDelete }
	p.inject(before(isDelete, func() { updatedAtPrune = at(s.get("deploy/prod-web"), "status.updatedReplicas") }))
	overlay("debug")
	s.apply()
	s.absent(old)
	s.expect(generated(), "data.LEVEL", "debug")
	s.equal("the updated replicas when the old ConfigMap was pruned", updatedAtPrune, 2)
}

func TestArgoCDFromAURLInAnotherNamespace(t *testing.T) {
	text := readFile(t, vendorBundles(t), "argo-cd.yaml")
	t.Parallel()
	s := sceneOn(t, defaultCLI, ownCluster(t, testcluster.APIOnly))
	s.create("ns", "metadata: {name: gitops}")
	server := fileServer(t, text)
	s.bundle("", noBody, `namespace = "gitops"`, `rename_namespaces = { argocd = "gitops" }`, "wait = false",
		`images = { "quay.io/" = "mirror.example.com/quay/" }`, sourceFrom(server.URL+"/argo-cd/install.yaml", text))
	s.apply()
	server.Close()
	s.settled()

	namespaces := map[any]bool{}
	for _, bindings := range []string{"clusterrolebinding", "rolebinding/gitops/"} {
		list := s.get(s.path(bindings) + "?labelSelector=kubeyaml/id")
		for _, subject := range fieldpath.MustParse("items[*].subjects[*].namespace").Find(list) {
			namespaces[subject.Value] = true
		}
	}
	s.equal("the namespaces that bindings name", slices.Collect(maps.Keys(namespaces)), []string{"gitops"})
	image := fieldpath.Text(at(s.get("deploy/gitops/argocd-server"), "spec.template.spec.containers[0].image"))
	output{s, image}.says("mirror.example.com/quay/argoproj/argocd:")
	share := float64(len(fieldpath.Text(s.attribute("source[0].archive")))) / float64(len(text))
	whole := float64(len(s.stateText())) / float64(len(text))
	if t.Logf("the archive is %.2f of the file, and the whole state %.2f", share, whole); whole > 0.3 {
		t.Error("the state is more than 0.3 of the file")
	}
}
