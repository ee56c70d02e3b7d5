package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestLaggingServerDoesNotFoolADataSource(t *testing.T) {
	t.Parallel()
	for name, l := range Lags {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			p := s.Proxy()
			s.InstallWidgets()
			s.Create("widget", Widget("w", "{}"))
			s.WriteFile("main.tf", objectSource("w", "SCENE.example.com/v1", "Widget", "w")+
				outputOf("exists", "data.kubeyaml_object.w.exists"))
			s.WhileLagging(p, l, func() { s.Plan().Says("exists = true") })
		})
	}
}
