package kube

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnAPISeemsServedOnlyUnderItsExactName(t *testing.T) {
	discovery := map[string]string{
		"/apis":         `{"groups": [{"name": "apps", "versions": [{"version": "v1"}]}]}`,
		"/api/v1":       `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod"}]}`,
		"/apis/apps/v1": `{"groupVersion": "apps/v1", "resources": [{"name": "deployments", "kind": "Deployment"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, discovery[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	c := New(Settings{Host: server.URL}, 1, "test")

	for name, isServed := range map[string]bool{
		"v1": true, "v1/Pod": true, "apps/v1": true, "apps/v1/Deployment": true,
		"": false, "apps": false, "apps/v2": false, "apps/v1/Pod": false, "/v1": false, "/v1/Pod": false,
		"v1/Pod/exec": false, "apps/v1/Deployment/": false, "apps/v1/Deployment/scale": false,
	} {
		for _, claim := range []bool{true, false} {
			if agrees := c.SeemsToServe(t.Context(), map[string]bool{name: claim}); agrees != (claim == isServed) {
				t.Errorf("asked whether %q is served = %t: got %t", name, claim, agrees)
			}
		}
	}
}
