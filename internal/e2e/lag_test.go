package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// lag describes how a balancer sends requests to an API server that has not yet seen the scene's CRD.
// Such a server leaves the group out of /apis, and answers for all below the group with a plain 404.
// It serves everything else as its peers do, the CRD object included, since that comes from etcd.
type lag struct {
	// from matches the request with which the lag begins.
	from func(*http.Request) bool
	// alternates sends every second request to a server that is up to date.
	alternates bool
}

// staleAnswers is how many wrong answers the server gives before it catches up.
const staleAnswers = 6

// whileLagging runs a step during a lag, and fails if the step never met it.
func (s *scene) whileLagging(p *proxy, l lag, step func()) {
	s.t.Helper()
	group := s.expand("SCENE.example.com")
	var (
		mu              sync.Mutex
		begun           bool
		affected, stale int
	)
	reachesLaggard := func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		begun = begun || l.from(r)
		isAffected := r.URL.Path == "/apis" || strings.HasPrefix(r.URL.Path+"/", "/apis/"+group+"/")
		if !begun || !isAffected || stale == staleAnswers {
			return false
		}
		if affected++; l.alternates && affected%2 == 0 {
			return false
		}
		stale++
		return true
	}
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case !reachesLaggard(r):
			next.ServeHTTP(w, r)
		case r.URL.Path == "/apis":
			listGroupsWithout(group, w, r, next)
		default:
			http.NotFound(w, r)
		}
	})
	step()
	p.inject(nil)

	mu.Lock()
	defer mu.Unlock()
	if stale == 0 {
		s.t.Fatal("no request reached the lagging server")
	}
}

func listGroupsWithout(group string, w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Set("Accept", "application/json") // an APIGroupList, which every client of discovery understands
	r.Header.Del("Accept-Encoding")
	recorded := httptest.NewRecorder()
	next.ServeHTTP(recorded, r)
	var list map[string]any
	if err := json.Unmarshal(recorded.Body.Bytes(), &list); err != nil {
		panic(http.ErrAbortHandler)
	}
	list["groups"] = slices.DeleteFunc(fieldpath.List(list, "groups"), func(listed any) bool {
		return at(listed, "name") == group
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list)
}

// withEachLag gives a test a scene for each way in which a lag can meet a command.
func withEachLag(t *testing.T, test func(*scene, *proxy, lag)) {
	t.Parallel()
	readsWidgets := func(r *http.Request) bool {
		return strings.Contains(r.URL.Path, ".example.com/v") && strings.Contains(r.URL.Path, "/widgets")
	}
	for name, l := range map[string]lag{
		"from discovery on":   {from: pathHas("/")},
		"after discovery":     {from: readsWidgets},
		"every other request": {from: pathHas("/"), alternates: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			test(s, s.proxy(), l)
		})
	}
}

func TestLaggingServerMakesNoObjectLookAbsent(t *testing.T) {
	withEachLag(t, func(s *scene, p *proxy, l lag) {
		s.installWidgets()
		s.bundle(docs(widget("w", "{}"), configMap("conf", "1")))
		s.apply()
		s.whileLagging(p, l, func() { s.settled().lacks("Warning") })
		s.whileLagging(p, l, func() { s.run("destroy", "-auto-approve", "-refresh=false") })
		s.absent("widget/w", "cm/conf")
	})
}

func TestLaggingServerDoesNotFoolADataSource(t *testing.T) {
	withEachLag(t, func(s *scene, p *proxy, l lag) {
		s.installWidgets()
		s.create("widget", widget("w", "{}"))
		s.write("main.tf", objectSource("w", "SCENE.example.com/v1", "Widget", "w")+
			outputOf("exists", "data.kubeyaml_object.w.exists"))
		s.whileLagging(p, l, func() { s.plan().says("exists = true") })
	})
}

func TestLaggingServerDoesNotFoolTheGuards(t *testing.T) {
	withEachLag(t, func(s *scene, p *proxy, l lag) {
		s.bundle(widgetCRD)
		s.apply()
		space := s.neighbour()
		space.connect(p.URL, s.cluster.Token)
		space.bundle(namespace("SCENE-own"), `name = "SCENE-space"`)
		space.apply()
		other := s.neighbour()
		other.bundle(widget("SCENE-own/theirs", "{}"), `name = "SCENE-other"`)
		other.apply()
		unchanged := s.uids(crdRef, "ns/SCENE-own", "widget/SCENE-own/theirs")

		for _, guarded := range []*scene{s, space} {
			s.whileLagging(p, l, func() {
				guarded.fails("destroy", "-refresh=false").says("holds Widget.SCENE.example.com/SCENE-own/theirs")
			})
			unchanged()
		}
	})
}

func TestLaggingServerDropsNoRecordOfAnObjectToPrune(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.installWidgets()
	for _, l := range []lag{
		{from: writeOf("conf")}, // when the prune observes the object again
		{from: writeOf("w")},    // at the delete itself
		{from: writeOf("conf"), alternates: true},
	} {
		s.bundle(docs(configMap("conf", "1"), widget("w", "{}")))
		s.apply()
		s.bundle(configMap("conf", "2"))
		s.whileLagging(p, l, func() { s.apply() })
		s.absent("widget/w")
	}
	s.settled()
}
