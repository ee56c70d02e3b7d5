package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// hideout is a way for a credential to stand in a ConfigMap. CANARY is where its value goes.
type hideout struct{ key, text string }

var hideouts = []hideout{
	{"password", "CANARY"},
	{"API_KEY", "CANARY"},
	{"client-secret", "CANARY"},
	{"app.yaml", "port: 80\ndb:\n  password: CANARY\n"},
	{"app.ini", "[db]\nauth_token = CANARY\nhost = db\n"},
	{"app.json", `{"port": 80, "privateKey": "CANARY"}`},
	{"run.sh", "exec app --port=80 --token=CANARY\n"},
	{"long.conf", strings.Repeat("# a comment that makes the text long\n", 120) + "secret_key: CANARY\n"},
	{"database", "postgres://app:CANARY@db/app"},
	{"id", "q7Zk2VfX9sLCANARYw4TnB8yRc1MdH"},
	{"note", "gh" + "p_" + "CANARY0123456789abcdefABCDEF01234"},
	{"pem", "-----BEGIN " + "PRIVATE KEY-----\nMIIBCANARYAgEAMA0G\n-----END PRIVATE KEY-----\n"},
	{"copy", "see COPY"},
	{"plain", "with ${word} in it"},
}

var canaryInputs = []string{"yaml_body", "file", "kustomization", "patch", "set", "kubeyaml_patch"}

// nest has a ConfigMap for each input, and the hideouts that were drawn for each.
type nest struct {
	*scene
	plants map[string][]hideout
}

// data returns the data of one input's ConfigMap in one round. Each round has other values.
func (n *nest) data(input string, round int) map[string]any {
	values := strings.NewReplacer("CANARY", fmt.Sprint("canaryX", round), "COPY", fmt.Sprint("canary-copy-", round))
	data := map[string]any{"readable": fmt.Sprint("round-", round)}
	for _, h := range n.plants[input] {
		data[h.key] = values.Replace(h.text)
	}
	return data
}

func (n *nest) document(input string, round int) string {
	return Doc("v1", "ConfigMap", nameOfInput(input), "data: "+fieldpath.JSON(n.data(input, round)))
}

func nameOfInput(input string) string { return strings.ReplaceAll(input, "_", "-") }

func (n *nest) declare(round int, more ...string) {
	secret := Secret("login", fmt.Sprint("canary-copy-", round))
	workload := Deployment("web", fmt.Sprintf("web, args: [--db-password, canaryX%d], "+
		"env: [{name: AUTH_TOKEN, value: canaryY%[1]d}]", round), "replicas: 0")
	const vars = `vars = { word = sensitive(file("word")) }`
	n.WriteFile("word", fmt.Sprint("canary-word-", round))
	n.WriteFile("plain/map.yaml", n.document("file", round))
	n.WriteFile("kustomized/map.yaml", n.document("kustomization", round))
	n.WriteFile("kustomized/kustomization.yaml", "resources: [map.yaml]")
	n.WriteFile("patch.json", fieldpath.JSON(map[string]any{"data": n.data("patch", round)}))
	n.WriteFile("set.json", fieldpath.JSON(n.data("set", round)))
	n.Bundle(Docs(append(more, secret, workload, n.document("yaml_body", round),
		ConfigMap("patch", "1"), ConfigMap("set", "1"))...),
		vars, HCL("source", `path = "plain"`), HCL("source", `path = "kustomized"`),
		HCL("patch", `target = "ConfigMap/patch"`, `body = file("patch.json")`),
		set("ConfigMap/set", "data", `jsondecode(file("set.json"))`))
	n.DeclarePatch("p", Docs(n.document("kubeyaml_patch", round), strings.Replace(secret, "login", "theirs", 1)), vars)
}

// quoteRequest refuses every write as a careless webhook does.
func quoteRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	Answer(http.StatusBadRequest, metav1.StatusReasonBadRequest, "the request was "+string(body))(w, r)
}

// TestNoOutputHasACanary plants credentials under their usual names and shapes, and in vars, through every input.
func TestNoOutputHasACanary(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		n := &nest{scene: newScene(t), plants: map[string][]hideout{}}
		for _, h := range hideouts {
			for _, i := range random.Perm(len(canaryInputs))[:2] {
				n.plants[canaryInputs[i]] = append(n.plants[canaryInputs[i]], h)
			}
		}
		isOthersDocument := func(h hideout) bool { return h.key == "copy" || h.key == "plain" }
		earlier := map[string]any{}
		for _, h := range hideouts {
			if !isOthersDocument(h) {
				earlier[h.key] = strings.ReplaceAll(h.text, "CANARY", "canaryZ0")
			}
		}
		byHand := fieldpath.JSON(map[string]any{"data": earlier})
		proxy := n.Proxy()
		n.Create("cm", Doc("v1", "ConfigMap", "kubeyaml-patch", "data: "+fieldpath.JSON(earlier)))
		n.Create("secret", Secret("theirs", "canary-earlier"))

		n.declare(1)
		n.Apply().Clean().Says("round-1")
		n.Settled().Clean()

		t.Log("every value changes, and the first writes are refused")
		n.declare(2)
		proxy.Inject(When(func(r *http.Request) bool { return r.Method == http.MethodPatch }, quoteRequest))
		n.Fails("plan").Clean().Says("the request was")
		proxy.Inject(When(IsWrite, quoteRequest))
		n.Fails("apply").Clean().Says("the request was")
		proxy.Inject(nil)
		n.plansCleanly().Says("round-2")
		n.Run("show", "saved").Clean()
		n.Run("apply", "saved").Clean()

		t.Log("someone edits the values, and a document is malformed")
		for _, input := range canaryInputs {
			n.PatchAs("kubectl-edit", "cm/"+nameOfInput(input), byHand)
		}
		n.Run("plan", "-refresh-only").Clean()
		n.Apply().Clean()
		n.declare(3, Doc("v1", "ConfigMap", "bad", "data: {password: [canaryX3]}"))
		n.Fails("plan").Clean()
		n.declare(3)
		n.Apply(replaceBundle).Clean()

		t.Log("the objects are read, and taken over after the state is lost")
		read := canaryInputs[random.IntN(len(canaryInputs))]
		n.WriteFile("read.tf", HCL(`data "kubeyaml_export" "all"`, `namespace = "SCENE"`)+
			HCL(`data "kubeyaml_object" "one"`, `api_version = "v1"`, `kind = "ConfigMap"`, `namespace = "SCENE"`,
				`name = "`+nameOfInput(read)+`"`)+
			HCL(`output "read"`, `value = [data.kubeyaml_export.all.yaml, data.kubeyaml_export.all.files, `+
				`data.kubeyaml_object.one.yaml]`))
		n.Apply().Clean()
		n.WriteFile("read.tf", "")
		n.Run("state", "rm", "kubeyaml_bundle.b")
		n.declare(4)
		n.Run("import", "kubeyaml_bundle.b", "namespace=SCENE;name=SCENE").Clean()
		n.Apply().Clean()
		n.Run("show").Clean()
		n.Destroy().Clean()
	})
}
