package run_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

const (
	willMigrate = "Objects will be migrated"
	bothFields  = "size: {type: integer}, note: {type: string}"
	sizeAlone   = "size: {type: integer}"
	widgetsInV2 = "/apis/SCENE.example.com/v2/namespaces/SCENE/widgets"
)

// crdVersion takes a name, followed by "stored" if it is.
func crdVersion(name, fields string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: "+
		"{type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
		strings.Fields(name)[0], strings.HasSuffix(name, "stored"), fields)
}

func crdWith(versions ...string) string {
	return Doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.SCENE.example.com", `spec:
  group: SCENE.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [`+strings.Join(versions, ", ")+"]")
}

var (
	onlyV1   = crdWith(crdVersion("v1 stored", bothFields))
	storesV1 = crdWith(crdVersion("v1 stored", bothFields), crdVersion("v2", bothFields))
	storesV2 = crdWith(crdVersion("v1", bothFields), crdVersion("v2 stored", bothFields))
	onlyV2   = crdWith(crdVersion("v2 stored", bothFields))
)

func widgetInV2(name, spec string) string {
	return Doc("SCENE.example.com/v2", "Widget", name, "spec: "+spec)
}

// expectMigrated reads the objects once v1 is no longer known, which fails for one that is still stored in it.
func (s *scene) expectMigrated(specs map[string]string) {
	s.T.Helper()
	s.Expect(CRDRef, "status.storedVersions", []string{"v2"})
	s.AwaitAbsence("widget/")
	for name, spec := range specs {
		s.Expect(widgetsInV2+"/"+name, "spec", json.RawMessage(spec))
		for _, entry := range fieldset.Entries(s.Get(widgetsInV2 + "/" + name)) {
			s.Equal("the version of "+entry.Manager, entry.APIVersion, "SCENE.example.com/v2")
		}
	}
}

func TestCRDDropsAStoredVersion(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(storesV1, widgetInV2("own", "{size: 3}")))
	s.Apply()
	s.PatchAs("tuner", "widget/own", `{"spec": {"note": "tuned"}}`)
	s.Create("widget", Widget("theirs", "{size: 1}"))
	s.Bundle(Docs(storesV2, widgetInV2("own", "{size: 3}")))
	s.Apply().Lacks(willMigrate)

	s.Bundle(Docs(onlyV2, widgetInV2("own", "{size: 3}")))
	s.Apply().Warning(willMigrate).Says("2 objects will be rewritten from v1 to v2")
	s.expectMigrated(map[string]string{"own": `{"note":"tuned","size":3}`, "theirs": `{"size":1}`})
	s.Settled().Lacks("Warning")

	s.Bundle(Docs(onlyV2, widgetInV2("own", "{size: 4}")))
	s.Apply()
	s.expectMigrated(map[string]string{"own": `{"note":"tuned","size":4}`})
	s.Equal("the managers", s.Managers(widgetsInV2+"/own"), []string{"kubeyaml", "tuner"})
}

func TestMigrationKeepsWhatOnlyTheOldVersionShows(t *testing.T) {
	s := newScene(t)
	s.Bundle(onlyV1)
	s.Apply()
	s.Create("widget", Widget("theirs", "{size: 1, note: canary}"))
	s.Bundle(crdWith(crdVersion("v1", bothFields), crdVersion("v2 stored", sizeAlone)),
		`allow_field_loss = ["CustomResourceDefinition/*"]`)
	s.Apply()

	s.Bundle(crdWith(crdVersion("v2 stored", sizeAlone)))
	s.Fails("plan").Says(WouldErase, "spec.note", "Widget/SCENE/theirs").Lacks("canary")

	s.Bundle(onlyV2) // its v2 has the field, and the live one does not
	s.Apply()
	s.expectMigrated(map[string]string{"theirs": `{"note":"canary","size":1}`})
}

func TestMigrationOutlastsALaggingServerAndOtherWriters(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(storesV1)
	s.Apply()
	s.Create("widget", Widget("edited", "{size: 1}"))
	s.Create("widget", Widget("deleted", "{size: 1}"))
	s.Bundle(storesV2)
	s.Apply()
	s.Bundle(onlyV2)
	s.Run("plan", "-out=saved")

	const laggingAnswers = 3
	var asked atomic.Int64
	meddle := Before(WriteOf("edited"), func() {
		s.Patch("widget/edited", `{"spec": {"size": 2}}`)
		s.Create("widget", Widget("late", "{size: 5}"))
	})
	remove := Before(WriteOf("deleted"), func() { s.Remove("widget/deleted") })
	p.Inject(func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case IsWrite(r) && asked.Load() <= 2*laggingAnswers:
			t.Errorf("%s was written while a server lagged", r.URL.Path)
			next.ServeHTTP(w, r)
		case WriteOf("deleted")(r):
			remove(n, w, r, next)
		case r.URL.Path == s.Expand("/apis/SCENE.example.com/v2"):
			if turn := asked.Add(1); turn%2 == 0 && turn <= 2*laggingAnswers {
				next = withOtherStorageVersion(next)
			}
			next.ServeHTTP(w, r)
		default:
			meddle(n, w, r, next)
		}
	})
	s.Run("apply", "saved")
	s.expectMigrated(map[string]string{"edited": `{"size":2}`, "late": `{"size":5}`})
	s.Absent(widgetsInV2 + "/deleted")
}

func withOtherStorageVersion(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		recorded := httptest.NewRecorder()
		next.ServeHTTP(recorded, r)
		hash := regexp.MustCompile(`("storageVersionHash": ?")[^"]+`)
		replay(recorded.Code, hash.ReplaceAllString(recorded.Body.String(), "${1}older"))(w, r)
	})
}

func TestObjectThatCannotBeRewrittenKeepsItsVersionInTheCRD(t *testing.T) {
	s := newScene(t)
	// The webhook goes by the plural, and would also get the widgets of other scenes that have no namespace.
	own := strings.NewReplacer("widgets", "relics").Replace
	crd, relics := own(s.Path(CRDRef)), own(s.Path("widget"))
	s.Bundle(own(storesV1))
	s.Apply()
	s.Create(relics, Widget("frozen", "{note: canary}"))
	s.Bundle(own(storesV2))
	s.Apply()
	s.Webhook("validating", "relics", func(map[string]any, bool) Verdict { return Verdict{Deny: "it has canary"} })

	s.Bundle(own(onlyV2))
	s.Fails("apply").Says("SCENE/frozen cannot be migrated", "denied the request").Lacks("canary")
	s.Expect(crd, "status.storedVersions", []string{"v1", "v2"})
	s.Expect(relics+"/frozen", "spec.note", "canary")
	s.Remove(crd)
}

// converter is a conversion webhook for a v2 in which spec.note is spec.remark.
type converter struct {
	isDown, forgets atomic.Bool
	// setting is what a CRD's spec needs to use it.
	setting string
}

func (s *scene) converter() *converter {
	c := &converter{}
	server := s.Cluster.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review map[string]any
		if c.isDown.Load() || json.NewDecoder(r.Body).Decode(&review) != nil {
			panic(http.ErrAbortHandler)
		}
		version, objects := At(review, "request.desiredAPIVersion"), fieldpath.List(review, "request", "objects")
		from, to := "note", "remark"
		if strings.HasSuffix(fieldpath.Text(version), "/v1") {
			from, to = to, from
		}
		for _, object := range objects {
			spec := fieldpath.Map(object, "spec")
			if spec[from] != nil && !c.forgets.Load() {
				spec[to] = spec[from]
			}
			delete(spec, from)
			fieldpath.Map(object)["apiVersion"] = version
		}
		review["response"] = map[string]any{
			"uid": At(review, "request.uid"), "convertedObjects": objects,
			"result": map[string]any{"status": "Success"},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.T.Cleanup(server.Close)
	c.setting = fmt.Sprintf("\n  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+
		"clientConfig: {url: %q, caBundle: %s}}}", server.URL, Encoded(string(s.Cluster.Certificate)))
	return c
}

func TestMigrationThroughAConversionWebhook(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, OwnCluster(t, testcluster.APIOnly)) // a kind that cannot be listed disturbs every destroy
	const renamed = "size: {type: integer}, remark: {type: string}"
	hook := s.converter()
	s.Bundle(crdWith(crdVersion("v1 stored", bothFields), crdVersion("v2", renamed)) + hook.setting)
	s.Apply()
	s.Create("widget", Widget("theirs", "{size: 1, note: canary}"))
	hook.forgets.Store(true)
	s.Bundle(crdWith(crdVersion("v1", bothFields), crdVersion("v2 stored", renamed)) + hook.setting)
	s.Apply()
	Eventually(t, "the server has cached what the webhook makes of the object now", func() bool {
		_, err := s.Cluster.Do(t.Context(), http.MethodGet, s.Path(widgetsInV2+"?resourceVersion=0"), "")
		return err == nil
	})

	s.Bundle(crdWith(crdVersion("v2 stored", renamed))) // the webhook goes with the old version
	s.Fails("plan").Says(WouldErase, "spec.note when its webhook converts it to v2: Widget/SCENE/theirs")
	hook.forgets.Store(false)
	s.Run("plan", "-out=saved").Says("1 object will be rewritten")

	hook.isDown.Store(true)
	s.Fails("apply", "saved").Says("conversion webhook fails")
	s.Expect(CRDRef, "status.storedVersions", []string{"v1", "v2"})
	hook.isDown.Store(false)
	s.Apply()
	s.expectMigrated(map[string]string{"theirs": `{"remark":"canary","size":1}`})
}

func TestManagedFieldsOfDroppedVersionsAreRepaired(t *testing.T) {
	s := newScene(t)
	stored := crdVersion("v2 stored", bothFields)
	s.Create("crd", crdWith(crdVersion("v0", bothFields), crdVersion("v1", bothFields), stored))
	s.Await("/apis/SCENE.example.com/v2")
	s.Bundle(widgetInV2("own", "{size: 3}"))
	s.Apply()
	s.Create("widget", Widget("theirs", "{size: 1}"))
	s.PatchAs("tuner", "widget/own", `{"spec": {"note": "tuned"}}`)
	s.PatchAs("older", strings.Replace(widgetsInV2, "v2", "v0", 1)+"/own", `{"metadata": {"labels": {"a": "b"}}}`)
	s.Kubectl(onlyV2, "apply", "--server-side", "--force-conflicts", "-f", "-")
	s.AwaitAbsence("widget/")
	s.Settled().Lacks("Warning")

	s.Bundle(widgetInV2("own", "{size: 4}"))
	s.DeclarePatch("p", widgetInV2("theirs", "{note: patched}"))
	s.Apply()
	s.expectMigrated(map[string]string{"own": `{"note":"tuned","size":4}`, "theirs": `{"note":"patched","size":1}`})
	s.Equal("the managers", s.Managers(widgetsInV2+"/own"), []string{"kubeyaml", "older", "tuner"})
	s.Settled().Lacks("Warning")
}

func TestDeletionIsCheckedWhileAnotherCRDDropsAVersion(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	stored := crdVersion("v1 stored", bothFields)
	s.Create("crd", crdWith(stored, crdVersion("v2", bothFields)))
	s.Await("/apis/SCENE.example.com/v2")
	s.Bundle(Namespace("SCENE-a"))
	s.Apply()
	s.Create("widget/SCENE-a/", Widget("theirs", "{size: 1}"))

	p.Inject(Before(PathHas(s.Expand("SCENE.example.com/v2/")), func() {
		s.Kubectl(crdWith(stored), "apply", "--server-side", "--force-conflicts", "-f", "-")
		s.AwaitAbsence(widgetsInV2)
	}))
	s.Destroy().Says("SCENE-a/theirs, which goes with Namespace/SCENE-a")
	s.Absent(widgetsInV2)
}
