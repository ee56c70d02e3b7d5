package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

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
		"uid": At(review, "request.uid"), "convertedObjects": objects, "result": map[string]any{"status": "Success"},
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func TestImportedCRDWithAConversionWebhookCannotEraseAField(t *testing.T) {
	s := newScene(t)
	server := s.Cluster.Serve(http.HandlerFunc(renameOnConversion))
	t.Cleanup(server.Close)
	withV2 := func(conversion string, fields ...string) string {
		_, v2, _ := strings.Cut(StoreCRD(fields...), "  - name: v1")
		return StoreCRD(SizeField, BackupField) + "\n  - name: v2" +
			strings.Replace(v2, "storage: true", "storage: false", 1) + "\n  " + conversion
	}
	const archiveField = "archive: {type: string}"
	byWebhook := fmt.Sprintf("conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+
		"clientConfig: {url: %q, caBundle: %s}}}", server.URL, Encoded(string(s.Cluster.Certificate)))
	s.Create("crd", withV2(byWebhook, SizeField, archiveField))
	t.Cleanup(func() { // the other tests list every kind, and must not meet a webhook that has gone
		_, err := s.Cluster.Do(context.Background(), http.MethodDelete, s.Path("crd/stores.SCENE.example.com"), "")
		Must(t, err)
	})
	s.Await(Stores)
	s.Create(Stores, Store("orders", "{size: s, backup: nightly}"))
	s.WriteFile("import.tf", importBlock(`"CustomResourceDefinition.apiextensions.k8s.io/stores.SCENE.example.com"`))

	s.Bundle(withV2("", SizeField)) // the installer's webhook stays
	s.Fails("plan").Says(WouldErase, "drops spec.archive: Store/SCENE/orders").Lacks("drops spec.backup")
	s.Bundle(withV2("", SizeField, archiveField, "tier: {type: string}"))
	s.Plan().Lacks("erase")
	s.Bundle(withV2("conversion: {strategy: None}", SizeField, archiveField), "validate = false")
	s.Fails("plan").Says("drops spec.backup when it is written as v2: Store/SCENE/orders")
}

func TestWriteOnlyObjectGivesUpAFieldAndNamesNoKey(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	declare := func(crd, spec, version string) {
		s.WriteFile("hidden.yaml", Store("own", spec))
		s.Bundle(crd, `yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = "+version)
	}
	const holdsKey = "{size: s, users: {canary: x}}"
	declare(StoreCRD(SizeField, "users: {type: object, additionalProperties: {type: string}}"), holdsKey, "1")
	s.Apply()

	narrow := StoreCRD(SizeField, "users: {type: object, properties: {admin: {type: string}}}")
	declare(narrow, holdsKey, "1")
	s.Fails("plan").Says("drops spec.users[*]: Store/SCENE/own", "spec.users[*] is not a field").Lacks("canary")
	declare(narrow, "{size: s}", "2")
	s.Apply().Lacks("canary", "erase")
	s.Expect(Stores+"/own", "spec", map[string]any{"size": "s"})
}
