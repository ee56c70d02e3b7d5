package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestFieldPathsOfSecretsAndPathsThatMaskNothing(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(Secret("login", "initial"), ConfigMap("conf", "1")),
		`ignore_fields = { "Secret/login" = ["stringData.password"] }`,
		`sensitive_fields = { "ConfigMap/*" = ["data.k", "data.a.b"] }`)
	s.Apply().Says("Field path masks nothing", "has data.a.b").Lacks("has data.k")
	s.Patch("secret/login", `{"stringData": {"password": "rotated"}}`)
	s.Settled()
}

// An object whose Namespace does not exist yet is dry-run in default, which may have other webhooks.
func TestSecretWithIgnoredValuesIsNeverSentToAnotherNamespace(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(Namespace("SCENE-own"), Secret("SCENE-own/login", "canary"), ConfigMap("SCENE-own/conf", "1")),
		`ignore_fields = { "Secret/*" = ["data"] }`)
	s.Apply()
	s.Expect("secret/SCENE-own/login", "data.password", Encoded("canary"))
	s.Equal("whether the ConfigMap was tried there", len(p.Seen("/namespaces/default/configmaps")) > 0, true)
	s.Equal("the Secret's requests there", p.Seen("/namespaces/default/secrets"), []string{})
}
