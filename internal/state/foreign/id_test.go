package foreign

import (
	"testing"
)

func TestHelmIDs(t *testing.T) {
	for id, want := range map[string]string{
		"helm=shop/web":      "shop/web",
		" helm=shop/web.2\n": "shop/web.2",
		"helm=web":           "invalid",
		"helm=/web":          "invalid",
		"helm=shop/a/b":      "invalid",
		"helm=shop/a,b":      "invalid",
		"ConfigMap/helm":     "another form",
	} {
		namespace, release, found, err := ParseHelmID(id)
		got := namespace + "/" + release
		if !found {
			got = "another form"
		} else if err != nil {
			got = "invalid"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", id, got, want)
		}
	}
}

func TestOnlyNamesOfRolesHoldCommas(t *testing.T) {
	_, entries, err := ParseID("Role.rbac.authorization.k8s.io/shop/get,list,ConfigMap/shop/a")
	if err != nil || len(entries) != 2 || entries[0].Key.Name != "get,list" {
		t.Errorf("got %v, %v", entries, err)
	}
	if _, _, err := ParseID("ConfigMap/shop/a,b"); err == nil {
		t.Error("a,b passes for the name of a ConfigMap")
	}
}
