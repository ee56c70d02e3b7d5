package run_test

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const notKept = "A CRD does not keep fields that the body declares"

var orders = Store("orders", "{size: s, backup: nightly}")

// redefineStores changes the CRD as an outsider, and waits until the server both enforces and publishes the change.
func (s *scene) redefineStores(fields ...string) {
	s.T.Helper()
	crd := StoreCRD(fields...)
	s.Kubectl(crd, "apply", "--server-side", "--force-conflicts", "-f", "-")
	s.awaitBackupField(strings.Contains(crd, BackupField))
}

func (s *scene) awaitBackupField(isWanted bool) {
	s.T.Helper()
	const document = "/openapi/v3/apis/SCENE.example.com/v1"
	s.Await(document)
	Eventually(s.T, "the schema is served", func() bool {
		tried := s.Request(http.MethodPost, Stores+"?dryRun=All", Store("x", "{backup: b}"))
		published := At(s.Get(document), "components.schemas[*].properties.spec")
		isKept, isPublished := At(tried, "spec.backup") != nil, At(published, "properties.backup") != nil
		return isKept == isWanted && isPublished == isWanted
	})
	// The index of the documents follows within a second. A document's hash is the SHA-512 of its text.
	hash := fmt.Sprintf("%X", sha512.Sum512([]byte(s.Kubectl("", "get", "--raw", s.Expand(document)))))
	Eventually(s.T, "the index has the schema", func() bool {
		return strings.Contains(fmt.Sprint(s.Get("/openapi/v3")), hash)
	})
}

func TestFieldThatAnothersCRDDropsIsReportedUntilItLeavesTheBody(t *testing.T) {
	s := newScene(t)
	s.installStores(SizeField, BackupField)
	s.Bundle(Docs(orders, Store("plain", "{size: s}")))
	s.Apply()
	s.Settled().Lacks(notKept)

	s.redefineStores(SizeField)
	s.Settled().Warning(notKept).Says("orders (yaml_body", "spec.backup", "stores.SCENE.example.com").Lacks("plain")
	s.Apply().Says(notKept)
	s.Settled().Says(notKept)

	s.Bundle(Docs(Store("orders", "{size: s}"), Store("plain", "{size: s}")))
	s.Apply()
	s.Settled().Lacks(notKept)
}

func TestValueThatWasErasedWhileItsFieldWasDroppedIsDrift(t *testing.T) {
	s := newScene(t)
	s.installStores(SizeField, BackupField)
	s.Bundle(orders)
	s.Apply()
	s.redefineStores(SizeField)
	s.Patch(Stores+"/orders", `{"metadata": {"labels": {"written": "again"}}}`)
	s.Plan().Says(notKept)

	s.redefineStores(SizeField, BackupField)
	s.Expect(Stores+"/orders", "spec.backup", nil)
	s.Apply().Lacks(notKept)
	s.Expect(Stores+"/orders", "spec.backup", "nightly")
	s.Settled().Lacks(notKept)
}

func TestDroppedFieldIsReportedToAUserWhoMayNotReadCRDs(t *testing.T) {
	s := newScene(t)
	const embedded = "template: {type: object, x-kubernetes-embedded-resource: true, " +
		"x-kubernetes-preserve-unknown-fields: true}"
	s.installStores(SizeField, embedded, BackupField)
	s.awaitBackupField(true)
	s.ActAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`)
	s.Bundle(Store("orders", "{size: s, backup: canary, template: {apiVersion: v1, kind: Pod, metadata: {name: a}}}"),
		`sensitive_fields = {"Store/*" = ["spec.backup"]}`)
	s.Apply()
	s.Settled().Lacks(notKept)

	s.redefineStores(SizeField, embedded)
	s.Settled().Lacks("canary").Warning(notKept).Says("spec.backup").Lacks("spec.template")
	s.redefineStores(SizeField, embedded, BackupField)
	s.Settled().Lacks(notKept)

	s.redefineStores(SizeField, embedded)
	s.Apply().Says(notKept)
	s.Destroy()
	s.Absent(Stores + "/orders")
}

func TestFieldThatAnOutsiderDropsFromTheBundlesOwnCRDIsReported(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(StoreCRD(SizeField, BackupField), orders))
	s.Apply()
	s.redefineStores(SizeField)
	s.Apply().Warning(notKept).Says("spec.backup")
	s.awaitBackupField(true)
	s.Settled().Lacks(notKept)
	s.Expect(Stores+"/orders", "spec.backup", "nightly")
}

func TestWatchingSchemasCostsOneRequestForAKind(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.installStores(SizeField, BackupField)
	stores := Docs(orders, Store("a", "{size: s}"), Store("b", "{size: s}"))
	for _, ownCRD := range []string{WidgetCRD, relaxedWidgetCRD} {
		s.Bundle(Docs(stores, ownCRD, Widget("w", "{size: 1}")))
		s.Apply()
		p.Inject(nil)
		s.Settled()
		s.Equal("the reads of another's CRD", len(p.Seen("definitions/stores")), 1)
		s.Equal("the reads of the bundle's own, which it observes anyway", len(p.Seen("definitions/widgets")), 1)
		s.Equal("the dry runs and the published schemas", len(p.Seen("dryRun|openapi")), 0)
	}

	p.Inject(When(PathHas("definitions/stores"), Broken))
	s.Settled().Warning("Objects were not checked against their CRDs").Says("stores.SCENE.example.com")
}
