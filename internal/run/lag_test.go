package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// withEachLag gives a test a scene for each way in which a lag can meet a command.
func withEachLag(t *testing.T, test func(*scene, *Proxy, Lag)) {
	t.Parallel()
	for name, l := range Lags {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			test(s, s.Proxy(), l)
		})
	}
}

func TestLaggingServerMakesNoObjectLookAbsent(t *testing.T) {
	withEachLag(t, func(s *scene, p *Proxy, l Lag) {
		s.InstallWidgets()
		s.Bundle(Docs(Widget("w", "{}"), ConfigMap("conf", "1")))
		s.Apply()
		s.WhileLagging(p, l, func() { s.Settled().Lacks("Warning") })
		s.WhileLagging(p, l, func() { s.Run("destroy", "-auto-approve", "-refresh=false") })
		s.Absent("widget/w", "cm/conf")
	})
}

func TestLaggingServerDoesNotFoolTheGuards(t *testing.T) {
	withEachLag(t, func(s *scene, p *Proxy, l Lag) {
		s.Bundle(WidgetCRD)
		s.Apply()
		space := s.neighbour()
		space.Connect(p.URL, s.Cluster.Token)
		space.Bundle(Namespace("SCENE-own"), `name = "SCENE-space"`)
		space.Apply()
		other := s.neighbour()
		other.Bundle(Widget("SCENE-own/theirs", "{}"), `name = "SCENE-other"`)
		other.Apply()
		unchanged := s.UIDs(CRDRef, "ns/SCENE-own", "widget/SCENE-own/theirs")

		for _, guarded := range []*scene{s, space} {
			s.WhileLagging(p, l, func() {
				guarded.Fails("destroy", "-refresh=false").Says("holds Widget.SCENE.example.com/SCENE-own/theirs")
			})
			unchanged()
		}
	})
}

func TestLaggingServerDropsNoRecordOfAnObjectToPrune(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.InstallWidgets()
	for _, l := range []Lag{
		{From: WriteOf("conf")}, // when the prune observes the object again
		{From: WriteOf("w")},    // at the delete itself
		{From: WriteOf("conf"), Alternates: true},
	} {
		s.Bundle(Docs(ConfigMap("conf", "1"), Widget("w", "{}")))
		s.Apply()
		s.Bundle(ConfigMap("conf", "2"))
		s.WhileLagging(p, l, func() { s.Apply() })
		s.Absent("widget/w")
	}
	s.Settled()
}
