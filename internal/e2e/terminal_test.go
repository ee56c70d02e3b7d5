package e2e

import (
	"strings"
	"testing"
)

func TestANameCannotSteerTheTerminal(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a\e[2K\r\nforged\u202e",
  annotations: {config.kubernetes.io/depends-on: /Namespace/absent}}}`
		s.Bundle(role)
		out := s.Apply().Says(`Role.rbac.authorization.k8s.io/a\x1b[2K\r\nforged\u202e (yaml_body line 1) depends on`)
		if strings.ContainsAny(out.Text, "\x1b\u202e") || strings.Contains(out.Text, "\nforged") {
			t.Errorf("got %q", out.Text)
		}
		s.Settled()
	})
}
