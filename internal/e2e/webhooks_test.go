package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// deadURL is a port on loopback that this test has just closed.
func deadURL() string {
	server := httptest.NewServer(nil)
	server.Close()
	return strings.Replace(server.URL, "http:", "https:", 1)
}

func TestDenialWithAnyStatusIsFinal(t *testing.T) {
	s := newScene(t)
	s.webhook("validating", "configmaps", func(object map[string]any, _ bool) verdict {
		var code int32
		if _, err := fmt.Sscan(fmt.Sprint(at(object, "data.k")), &code); err != nil {
			return verdict{}
		}
		return verdict{deny: fmt.Sprint("no way ", code), code: code}
	})
	s.bundle(docs(configMap("a", "404"), configMap("b", "409"), configMap("c", "503")))
	s.fails("plan").says("no way 404", "no way 409", "no way 503")
	s.bundle(docs(configMap("a", "404"), configMap("b", "409"), configMap("c", "503")), "validate = false")
	s.fails("apply").says("no way 404", "no way 409", "no way 503").lacks("timed out")
}

func TestRecreateWorksOnAWebhooksImmutableField(t *testing.T) {
	s := newScene(t)
	s.webhook("validating", "configmaps", func(object map[string]any, _ bool) verdict {
		isUpdate := at(object, "metadata.resourceVersion") != nil && at(object, "metadata.resourceVersion") != "1"
		if isUpdate && at(object, "data.k") == "2" {
			return verdict{deny: "data.k is immutable", code: http.StatusForbidden}
		}
		return verdict{}
	})
	s.bundle(configMap("conf", "1"))
	s.apply()
	s.bundle(configMap("conf", "2"))
	s.fails("plan").says(`data.k is immutable) cannot change; allow it with recreate = ["ConfigMap/conf"]`)
	s.bundle(configMap("conf", "2"), `recreate = ["ConfigMap/conf"]`)
	s.apply().warning(willRecreate).says("ConfigMap/SCENE/conf")
	s.expect("cm/conf", "data.k", "2")
}

func TestOwnAdmissionWebhookThatIsDownLocksNeitherItsRepairNorADestroy(t *testing.T) {
	s := newScene(t)
	url := deadURL()
	body := func(value, policy string) string {
		return docs(configMap("conf, labels: {guarded: 'yes'}", value), doc("admissionregistration.k8s.io/v1",
			"ValidatingWebhookConfiguration", "SCENE", fmt.Sprintf(`webhooks:
- name: SCENE.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: %s
  clientConfig: {url: %q}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SCENE}}
  objectSelector: {matchLabels: {guarded: 'yes'}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [configmaps]}]`, policy, url)))
	}
	lockWith := func(value string) {
		s.bundle(body(value, "Fail"))
		s.apply()
		eventually(t, "the webhook holds up the ConfigMap", func() bool {
			_, err := s.cluster.Do(t.Context(), http.MethodDelete, s.path("cm/conf")+"?dryRun=All", "")
			return err != nil
		})
	}

	lockWith("1")
	s.bundle(body("2", "Ignore"))
	s.apply()
	s.expect("cm/conf", "data.k", "2")

	t.Log("without a repair, the error has the way out")
	lockWith("2")
	s.bundle(body("3", "Fail"), timeouts("5s"))
	s.fails("apply").says("Error: An admission webhook cannot be reached", "name its configuration in exclude")
	s.bundle(body("3", "Fail"), `exclude = ["ValidatingWebhookConfiguration/*"]`)
	s.apply()
	s.expect("cm/conf", "data.k", "3")

	lockWith("3")
	s.destroy()
	s.absent("cm/conf", "validating/SCENE")
}

func TestOwnConversionWebhookThatIsDownLocksNeitherItsRepairNorADestroy(t *testing.T) {
	t.Parallel()
	// A kind that cannot be listed would hold up the deletion of every Namespace in the shared cluster.
	s := sceneOn(t, defaultCLI, ownCluster(t, testcluster.Controllers))
	down := widgetCRD + fmt.Sprintf("  conversion: {strategy: Webhook, webhook: "+
		"{conversionReviewVersions: [v1], clientConfig: {url: %q}}}", deadURL())
	body := func(crd, release, spec string) string {
		return docs(crd, namespace("SCENE-own"), inV2(widget("SCENE-own/w", spec)), configMap("operator", release))
	}
	s.bundle(body(widgetCRD, "broken", "{}"))
	s.apply()
	s.bundle(body(down, "broken", "{}"))
	s.apply()
	eventually(t, "the conversion fails", func() bool {
		_, err := s.cluster.Do(t.Context(), http.MethodGet,
			s.path("/apis/SCENE.example.com/v2/namespaces/SCENE-own/widgets/w"), "")
		return err != nil
	})

	s.bundle(body(down, "repaired", "{}"))
	s.apply().warning("Objects were not checked for drift").says("Widget.SCENE.example.com/SCENE-own/w")
	s.expect("cm/operator", "data.k", "repaired")

	t.Log("a change to the object needs the webhook, and the repair is written all the same")
	s.bundle(body(down, "again", "{size: 1}"), hcl("timeouts", `update = "5s"`))
	s.fails("apply").says("Error: A conversion webhook cannot be reached", "never switches conversion off")
	s.expect("cm/operator", "data.k", "again")
	s.expect(crdRef, "spec.conversion.strategy", "Webhook")

	s.destroy()
	s.absent(crdRef, "ns/SCENE-own", "cm/operator")
}
