package query

import (
	"slices"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/query/export"
)

func TestObjectThatTwoGroupsServeIsExportedOnce(t *testing.T) {
	var listings []listing
	for _, group := range []string{"rbac.authorization.k8s.io", "authorization.openshift.io"} {
		role := map[string]any{
			"apiVersion": group + "/v1", "kind": "Role",
			"metadata": map[string]any{"namespace": "shop", "name": "a", "uid": "1"},
		}
		listings = append(listings,
			listing{kind: ident.Of(role).GroupKind(), isWanted: true, objects: []map[string]any{role}})
	}
	e := export.New(export.Selection{Namespace: "shop"})
	if err := addListed(e, listings); err != nil {
		t.Fatal(err)
	}
	result, err := e.Result()
	if err != nil || !slices.Equal(result.Keys, []string{"Role.rbac.authorization.k8s.io/shop/a"}) {
		t.Errorf("got %v, %v", result.Keys, err)
	}
}
