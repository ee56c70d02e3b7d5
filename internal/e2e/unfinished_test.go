package e2e

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// unfinishedLabelOn returns the objects that say that a create has not finished.
func (s *scene) unfinishedLabelOn(references ...string) []string {
	return slices.DeleteFunc(slices.Clone(references), func(reference string) bool {
		for name := range fieldpath.Map(s.get(reference), "metadata", "labels") {
			if strings.HasPrefix(name, "kubeyaml/unfinished-") {
				return false
			}
		}
		return true
	})
}

// killAtWriteOf kills an apply, with its provider, before the write of an object reaches the cluster.
func (s *scene) killAtWriteOf(p *proxy, name string) {
	s.t.Helper()
	var reached atomic.Bool
	p.inject(when(writeOf(name), func(_ http.ResponseWriter, r *http.Request) {
		reached.Store(true)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	finish := s.start()
	eventually(s.t, "the apply writes "+name, reached.Load)
	if out, err := finish(syscall.SIGKILL); err == nil {
		s.t.Fatalf("the apply succeeded:\n%s", out.text)
	}
	p.inject(nil)
}

func TestFinishedCreateCostsOneMoreWriteAndLeavesNoLabel(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.app(docs(appBody("1"), configMaps(6)))
	s.apply()
	s.equal("the writes of 10 objects", len(p.writes()), 11)
	s.labelledOnly(s.attribute("id"), append(appObjects, "cm/conf-0", "cm/conf-5")...)
	p.inject(nil)
	s.settled()
	s.equal("the dry runs of the next plan", len(p.seen("dryRun")), 0)
}

func TestUnfinishedCreateResumesByItselfTwiceInARow(t *testing.T) {
	t.Parallel()
	failed := func(s *scene, p *proxy) {
		p.inject(when(writeOf("web"), broken))
		s.fails("apply").says("injected fault")
		p.inject(nil)
	}
	for name, c := range map[string]struct {
		lifecycle string
		stop      func(*scene, *proxy)
	}{
		"killed":                             {"", func(s *scene, p *proxy) { s.killAtWriteOf(p, "web") }},
		"failed":                             {"", failed},
		"failed under create_before_destroy": {createBeforeDestroy, failed},
		"failed and its state lost":          {"", func(s *scene, p *proxy) { failed(s, p); s.loseState() }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			p := s.proxy()
			s.app(docs(namespace("SCENE-first"), appBody("1")), c.lifecycle)
			c.stop(s, p)
			all := append([]string{"ns/SCENE-first"}, appObjects...)
			s.equal("the labelled objects", s.expand(strings.Join(s.unfinishedLabelOn(all...), ", ")), "ns/SCENE-first")
			unchanged := s.uids(all...)

			t.Log("the labelled object leaves the body, and each try changes the others")
			s.app(appBody("2"), c.lifecycle)
			c.stop(s, p)
			s.expect("cm/conf", "data.k", "2")
			s.app(appBody("3"), c.lifecycle)
			s.apply().says("nothing will be deleted").lacks("would be refused", "successor")
			unchanged()
			s.expect("cm/conf", "data.k", "3")
			s.labelledOnly(s.attribute("id"), appObjects...)
			s.settled()

			t.Log("it has finished now, whatever the object that left still says")
			staging := s.neighbour()
			staging.app(appBody("4"))
			staging.fails("apply").says(sameNameError)
		})
	}
}

func TestCreateThatTimedOutResumesByItself(t *testing.T) {
	s := newScene(t)
	body := func(value, kind string) string {
		return docs(configMap("conf", value), service("front", "type: "+kind))
	}
	s.bundle(body("1", "LoadBalancer"), timeouts("3s"))
	s.fails("apply").says("timed out after 3s")
	unchanged := s.uids("cm/conf", "svc/front")
	s.loseState()
	s.bundle(body("2", "ClusterIP"))
	s.apply().says("nothing will be deleted")
	unchanged()
	s.labelledOnly(s.attribute("id"), "cm/conf", "svc/front")
	s.settled()
}

func TestUntaintedCreateCountsAsFinishedAfterItsUpdate(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.app(appBody("1"))
	p.inject(when(writeOf("web"), broken))
	s.fails("apply")
	p.inject(nil)
	s.run("untaint", "kubeyaml_bundle.b")
	s.apply()
	s.labelledOnly(s.attribute("id"), appObjects...)
	s.settled()
}

// The retry keeps the failed create's id, so a label that stays behind would speak for the finished bundle.
func TestRetryThatDropsTheLabelledObjectCountsAsFinished(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.app(docs(namespace("SCENE-first"), appBody("1")))
	p.inject(when(writeOf("web"), broken))
	s.fails("apply")
	p.inject(nil)
	s.app(appBody("1"))
	s.apply()
	s.equal("the labelled objects", len(s.unfinishedLabelOn(append(appObjects, "ns/SCENE-first")...)), 0)
}
