package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

const (
	stores      = "/apis/SCENE.example.com/v1/namespaces/SCENE/stores"
	sizeField   = "size: {type: string}"
	backupField = "backup: {type: string}"
	wouldErase  = "Refusing a CRD change that would erase values"
	allowLoss   = `allow_field_loss = ["CustomResourceDefinition/stores.SCENE.example.com"]`
)

// storeCRD has the given fields in both spec and status.
func storeCRD(fields ...string) string {
	return doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.SCENE.example.com", fmt.Sprintf(`spec:
  group: SCENE.example.com
  scope: Namespaced
  names: {kind: Store, plural: stores}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {%s}}
          status: {type: object, properties: {%[1]s}}`, strings.Join(fields, ", ")))
}

func store(name, spec string) string {
	return doc("SCENE.example.com/v1", "Store", name, "spec: "+spec)
}

func (s *scene) installStores(fields ...string) {
	s.t.Helper()
	s.create("crd", storeCRD(fields...))
	s.await(stores)
	s.await("/apis/SCENE.example.com/v1")
}

func listsStores(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/v1/stores") && !strings.Contains(r.Header.Get("Accept"), "Partial")
}

func TestUpgradeCannotEraseALiveField(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	const defaulted, anyTier = "mode: {type: string, default: fast}", "tier: {type: string}"
	own := store("own", "{size: s, backup: canary}")
	s.bundle(docs(storeCRD(sizeField, backupField, defaulted, anyTier), own))
	s.apply()
	s.create(stores, store("orders", "{size: s, backup: canary, tier: canary}\nstatus: {backup: canary}"))
	s.kubectl(store("applied", "{size: s}"), "apply", "--server-side", "-n", s.name, "-f", "-")

	readsWholeObjects := func(r *http.Request) bool {
		isCRD := strings.Contains(r.URL.Path, "/customresourcedefinitions")
		wantsCRD := isCRD && r.Method == http.MethodGet && !strings.Contains(r.Header.Get("Accept"), "Partial")
		return (listsStores(r) || wantsCRD) && len(p.writes()) == 0 // the wait for the CRD reads it afterwards
	}
	p.inject(when(readsWholeObjects, broken)) // a new description needs neither the live CRD nor its objects
	s.bundle(docs(storeCRD("size: {type: string, description: How big.}", backupField, defaulted, anyTier), own))
	s.apply("-refresh=false").says("2 descriptions changed").lacks("A CRD change")
	p.inject(nil)

	upgrade := docs(storeCRD(sizeField, "tier: {type: string, enum: [gold]}"), store("own", "{size: s}"))
	s.bundle(upgrade, "validate = false")
	out := s.fails("plan").says(wouldErase, "drops spec.backup: Store/SCENE/orders")
	out.lacks("Store/SCENE/own", "/applied", "canary")
	out.warning("A CRD change may erase values").says("status.backup", "spec.mode (equal to its default)")
	out.warning("Existing objects do not fit").says("spec.tier should be one of [gold]: Store/SCENE/orders")

	s.bundle(upgrade, allowLoss)
	s.apply().warning("A CRD change will erase values").says("spec.backup: Store/SCENE/orders")
	s.expect(stores+"/orders", "spec.backup", nil)
	s.settled()
}

func TestValueThatAppearsAfterThePlanStopsTheCRDsWrite(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(storeCRD(sizeField, backupField))
	s.apply()
	s.await(stores)
	s.bundle(storeCRD(sizeField))
	s.run("plan", "-out=saved")

	var lists atomic.Int64 // the first is of the plan that Terraform makes again inside the apply
	isListOfApply := func(r *http.Request) bool { return listsStores(r) && lists.Add(1) == 2 }
	p.inject(before(isListOfApply, func() { s.create(stores, store("late", "{backup: nightly}")) }))
	s.fails("apply", "saved").says(wouldErase, "spec.backup: Store/SCENE/late")
	s.equal("the writes", len(p.writes()), 0)
	s.expect(stores+"/late", "spec.backup", "nightly")

	// No edit is behind the refusal now, so it must not stop the plan before a destroy.
	s.plan().warning("An apply would be refused as things stand. " + wouldErase)
	s.patch(stores+"/late", `{"spec": {"backup": null}}`)
	s.apply()
	s.settled()
}

func TestDriftOfACRDCannotEraseAFieldOrBlockADestroy(t *testing.T) {
	s := newScene(t)
	s.bundle(storeCRD(sizeField), "force_destroy = true")
	s.apply()
	s.kubectl(storeCRD(sizeField, backupField), "apply", "--server-side", "--force-conflicts", "-f", "-")
	eventually(t, "the wider schema is served", func() bool {
		return at(s.request(http.MethodPost, stores+"?dryRun=All", store("x", "{backup: b}")), "spec.backup") != nil
	})
	s.create(stores, store("orders", "{backup: nightly}"))
	s.fails("apply").says("Error: " + wouldErase)
	s.expect(stores+"/orders", "spec.backup", "nightly")
	s.destroy()
	s.absent("crd/stores.SCENE.example.com")
}

func TestAdoptionOfACRDCannotEraseAField(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.installStores(sizeField, backupField)
	for _, name := range []string{"a", "b", "c"} {
		s.create(stores, store(name, "{backup: nightly}"))
	}

	// Pages hold one object, and the server's snapshot expires after the first.
	var hasExpired atomic.Bool
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !listsStores(r) {
			next.ServeHTTP(w, r)
			return
		}
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=1", 1)
		token := r.URL.Query().Get("continue")
		if token == "" || hasExpired.Swap(true) {
			next.ServeHTTP(w, r)
			return
		}
		text, _ := json.Marshal(metav1.Status{ // it is plain data
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, ListMeta: metav1.ListMeta{Continue: token},
			Status: metav1.StatusFailure, Code: http.StatusGone, Reason: metav1.StatusReasonExpired,
		})
		replay(http.StatusGone, string(text))(w, r)
	})
	s.bundle(storeCRD(sizeField), `adopt = "unowned"`)
	s.fails("plan").says(wouldErase, "spec.backup: Store/SCENE/a, Store/SCENE/b, Store/SCENE/c Once")
	s.equal("the pages", len(p.seen("/v1/stores")), 4)

	s.bundle(storeCRD(sizeField), `adopt = "unowned"`, `ignore_fields = {"*" = ["spec.versions"]}`)
	s.plan().lacks("erase")

	s.bundle(storeCRD(sizeField), `adopt = "unowned"`)
	p.inject(when(listsStores, broken))
	s.fails("plan").says("Refusing a CRD change that may erase values")

	const onCRDs = "[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [%s]}]"
	s.actAs(true, fmt.Sprintf(onCRDs, "get, list"))
	s.plan().warning("A CRD change could not be checked").says("cannot list resource")
}

func TestNarrowerStorageVersionIsRefusedAndReallyErases(t *testing.T) {
	s := newScene(t)
	s.installStores(sizeField, backupField)
	s.create(stores, store("orders", "{size: s, backup: nightly}"))
	_, narrow, _ := strings.Cut(storeCRD(sizeField), "  - name: v1")
	upgrade := strings.Replace(storeCRD(sizeField, backupField), "storage: true", "storage: false", 1) +
		"\n  - name: v2" + narrow
	s.bundle(upgrade, `adopt = "unowned"`)
	s.fails("plan").says("drops spec.backup when it is stored as v2: Store/SCENE/orders")

	s.bundle(upgrade, `adopt = "unowned"`, allowLoss)
	s.apply()
	writes := 0
	eventually(t, "a write erases the value", func() bool {
		writes++
		s.patch(stores+"/orders", fmt.Sprintf(`{"spec": {"size": "%d"}}`, writes))
		return at(s.get(stores+"/orders"), "spec.backup") == nil
	})
}

// renameOnConversion is a conversion webhook that calls v1's spec.backup spec.archive in v2.
func renameOnConversion(w http.ResponseWriter, r *http.Request) {
	var review map[string]any
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		panic(http.ErrAbortHandler)
	}
	wanted := fieldpath.Text(review, "request", "desiredAPIVersion")
	objects := fieldpath.List(review, "request", "objects")
	from, to := "backup", "archive"
	if strings.HasSuffix(wanted, "/v1") {
		from, to = to, from
	}
	for _, object := range objects {
		fieldpath.Map(object)["apiVersion"] = wanted
		if spec := fieldpath.Map(object, "spec"); spec[from] != nil {
			spec[to] = spec[from]
			delete(spec, from)
		}
	}
	review["response"] = map[string]any{
		"uid": at(review, "request.uid"), "convertedObjects": objects, "result": map[string]any{"status": "Success"},
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func TestImportedCRDWithAConversionWebhookCannotEraseAField(t *testing.T) {
	s := newScene(t)
	server := s.cluster.Serve(http.HandlerFunc(renameOnConversion))
	t.Cleanup(server.Close)
	withV2 := func(conversion string, fields ...string) string {
		_, v2, _ := strings.Cut(storeCRD(fields...), "  - name: v1")
		return storeCRD(sizeField, backupField) + "\n  - name: v2" +
			strings.Replace(v2, "storage: true", "storage: false", 1) + "\n  " + conversion
	}
	const archiveField = "archive: {type: string}"
	byWebhook := fmt.Sprintf("conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+
		"clientConfig: {url: %q, caBundle: %s}}}", server.URL, encoded(string(s.cluster.Certificate)))
	s.create("crd", withV2(byWebhook, sizeField, archiveField))
	t.Cleanup(func() { // the other tests list every kind, and must not meet a webhook that has gone
		_, err := s.cluster.Do(context.Background(), http.MethodDelete, s.path("crd/stores.SCENE.example.com"), "")
		must(t, err)
	})
	s.await(stores)
	s.create(stores, store("orders", "{size: s, backup: nightly}"))
	s.write("import.tf", importBlock(`"CustomResourceDefinition.apiextensions.k8s.io/stores.SCENE.example.com"`))

	s.bundle(withV2("", sizeField)) // the installer's webhook stays
	s.fails("plan").says(wouldErase, "drops spec.archive: Store/SCENE/orders").lacks("drops spec.backup")
	s.bundle(withV2("", sizeField, archiveField, "tier: {type: string}"))
	s.plan().lacks("erase")
	s.bundle(withV2("conversion: {strategy: None}", sizeField, archiveField), "validate = false")
	s.fails("plan").says("drops spec.backup when it is written as v2: Store/SCENE/orders")
}

func TestWriteOnlyObjectGivesUpAFieldAndNamesNoKey(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	declare := func(crd, spec, version string) {
		s.write("hidden.yaml", store("own", spec))
		s.bundle(crd, `yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = "+version)
	}
	const holdsKey = "{size: s, users: {canary: x}}"
	declare(storeCRD(sizeField, "users: {type: object, additionalProperties: {type: string}}"), holdsKey, "1")
	s.apply()

	narrow := storeCRD(sizeField, "users: {type: object, properties: {admin: {type: string}}}")
	declare(narrow, holdsKey, "1")
	s.fails("plan").says("drops spec.users[*]: Store/SCENE/own", "spec.users[*] is not a field").lacks("canary")
	declare(narrow, "{size: s}", "2")
	s.apply().lacks("canary", "erase")
	s.expect(stores+"/own", "spec", map[string]any{"size": "s"})
}

func TestOwnObjectsAreValidatedAgainstTheBundlesCRDAtPlan(t *testing.T) {
	s := newScene(t)
	crd := strings.Replace(storeCRD(sizeField, "tier: {type: string, enum: [gold]}"),
		"spec: {type: object,", "spec: {type: object, required: [tier],", 1)
	body := docs(crd, store("typo", "{tier: gold, sise: s}"), store("tin", "{tier: tin}"), store("bare", "{size: s}"))
	s.bundle(body)
	s.fails("plan").says("Objects do not fit the bundle's CRD", "typo (yaml_body line 19): spec.sise is not a field",
		"spec.tier should be one of [gold]", "spec.tier is required")
	s.bundle(body, "validate = false")
	s.plan().lacks("fit the bundle's CRD")

	// This webhook is for the scene's own group, so that the other tests' objects are sure not to be mutated.
	s.webhook("mutating", "configmaps", func(map[string]any, bool) verdict {
		return verdict{jsonPatch: `[{"op": "add", "path": "/spec/tier", "value": "gold"}]`}
	})
	s.kubectl("", "patch", "mutatingwebhookconfiguration", s.name, "--type=json", "-p", s.expand(`[{"op": "replace",
		"path": "/webhooks/0/rules/0", "value": {"apiGroups": ["SCENE.example.com"], "apiVersions": ["*"],
		"operations": ["CREATE", "UPDATE"], "resources": ["stores"]}}]`))
	s.bundle(docs(crd, store("bare", "{size: s}")))
	s.apply().warning("Objects may not fit the bundle's CRD").says("spec.tier is required")
	s.expect(stores+"/bare", "spec.tier", "gold")
}

// The plan's validation must agree with the server's, which is not the same as pruning or as the schema reads.
func TestValidationOfDocumentsAgreesWithTheServer(t *testing.T) {
	s := newScene(t)
	const closed = "{type: object, properties: {a: {type: string}}}"
	fields := []string{
		sizeField, "closed: " + closed, "bare: {type: object}", "any: {x-kubernetes-preserve-unknown-fields: true}",
		"open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {closed: " + closed + "}}",
		"pod: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: " + closed + "}}",
		"map: {type: object, additionalProperties: " + closed + "}",
		"list: {type: array, maxItems: 1, items: " + closed + "}",
		"count: {type: integer, format: int32, minimum: 1}", "ratio: {type: number}", "flag: {type: boolean}",
		"port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^[a-z]+$'}",
		"at: {type: string, format: date-time}", "odd: {type: string, format: unheard-of}",
		"maybe: {type: string, nullable: true}", "level: {type: integer, enum: [1, 2]}",
		"needs: {type: object, required: [a, b], properties: {a: {type: string}, b: {type: string, default: d}}}",
	}
	specs := []string{
		"{size: s}", "{size: 1}", "{sise: s}", "{closed: {b: x}}", "{closed: x}", "{closed: []}", "{bare: {b: x}}",
		"{any: [{b: x}]}", "{open: {b: x}}", "{open: {closed: {b: x}}}", "{open: {closed: {a: 1}}}",
		"{pod: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {a: x}}}",
		"{pod: {apiVersion: v1, kind: Pod, spec: {b: x}}}", "{map: {k: {a: x}}}", "{map: {k: {b: x}}}",
		"{list: [{b: x}]}", "{list: [{a: x}, {a: z}]}", "{list: [null]}", "{count: 2.0}", "{count: 2.5}", "{count: 0}",
		"{count: '2'}", "{ratio: 2}", "{flag: 'true'}", "{port: 80}", "{port: http}", "{port: HTTP}", "{port: true}",
		"{at: '2020-01-02T03:04:05Z'}", "{at: noon}", "{odd: x}", "{maybe: null}", "{level: 2}", "{level: 3}",
		"{needs: {a: x}}", "{needs: {b: x}}",
	}
	var documents []string
	for i, spec := range specs {
		documents = append(documents, store(fmt.Sprint("case-", i), spec))
	}
	documents = append(documents, store("lables, lables: {a: b}", "{}"), store("root", "{}\nspecs: {a: b}"))
	s.installStores(fields...)
	command, err := s.cluster.Kubectl(t.Context(), "apply", "--server-side", "--dry-run=server", "-n", s.name,
		"-f", "-")
	must(t, err)
	command.Stdin = strings.NewReader(s.expand(docs(documents...)))
	answers, _ := command.CombinedOutput() // it fails for the documents that are refused

	parsed, _, err := yamlsplit.Split(s.expand(docs(documents...)))
	must(t, err)
	version := openapi.Define(s.get("crd/stores.SCENE.example.com")).Storage()
	for i, document := range parsed {
		faults := slices.DeleteFunc(version.ValidateDocument(document.Object), func(f openapi.Fault) bool {
			return f.Kind == openapi.Pruned
		})
		applied := fmt.Sprintf("/%s serverside-applied", at(document.Object, "metadata.name"))
		if isTaken := strings.Contains(string(answers), applied); isTaken != (len(faults) == 0) {
			t.Errorf("the server takes it: %t; the faults: %v\n%s", isTaken, faults, documents[i])
		}
	}
	if t.Failed() {
		t.Logf("%s", answers)
	}
}
