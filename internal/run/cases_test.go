package run_test

import (
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestExportsOfAllocatedObjectsApplyElsewhere(t *testing.T) {
	s := newScene(t)
	token := Doc("v1", "Secret", "token, annotations: {kubernetes.io/service-account.name: default}",
		"type: kubernetes.io/service-account-token")
	s.Await("sa/default")
	s.Kubectl(Docs(Service("web", "type: NodePort"), Job("once", "once"), Deployment("web", "web"), PVC("data", ""),
		token), "apply", "-n", s.Name, "-f", "-")
	Eventually(t, "there is a token", func() bool { return At(s.Get("secret/token"), "data.token") != nil })
	export := s.Kubectl("", "get", "-n", s.Name, "svc,job,deploy,pvc,secret", "-o", "yaml", "--show-managed-fields")
	s.Create("ns", "metadata: {name: SCENE-copy}")
	s.Await("sa/SCENE-copy/default")
	s.Bundle(strings.ReplaceAll(export, "namespace: "+s.Name, "namespace: SCENE-copy"), "wait = false")
	s.Apply()
	s.Exist("svc/SCENE-copy/web", "job/SCENE-copy/once")
	Eventually(t, "the copy has a token of its own", func() bool {
		return At(s.Get("secret/SCENE-copy/token"), "data.namespace") == Encoded(s.Name+"-copy")
	})
	s.Settled()
}
