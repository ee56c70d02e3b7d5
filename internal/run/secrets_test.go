package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestFieldPathsOfSecretsAndPathsThatMaskNothing(t *testing.T) {
	s := newScene(t)
	declare := func(conf, paths string) {
		s.Bundle(Docs(Secret("login", "initial"), conf), `ignore_fields = { "Secret/login" = ["stringData.password"] }`,
			`sensitive_fields = { "ConfigMap/*" = [`+paths+`] }`)
	}
	declare(ConfigMap("conf", "canary"), `"data.a.b"`)
	s.Fails("plan").Says("sensitive_fields masks nothing", "has data.a.b").Lacks("canary")
	declare(ConfigMap("conf", "1"), `"data.k"`)
	s.Apply().Lacks("masks nothing")

	t.Log("an entry that is in state blocks no update and no destroy")
	declare(Doc("v1", "ConfigMap", "conf", "data: {other: a}"), `"data.k"`)
	s.Apply().Says("sensitive_fields masks nothing", "has data.k")
	s.Patch("secret/login", `{"stringData": {"password": "rotated"}}`)
	s.Settled()
	s.Destroy()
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
