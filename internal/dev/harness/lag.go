package harness

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Lag describes how a balancer sends requests to an API server that has not yet seen the scene's CRD.
// Such a server leaves the group out of /apis, and answers for all below the group with a plain 404.
// It serves everything else as its peers do, the CRD object included, since that comes from etcd.
type Lag struct {
	// from matches the request with which the lag begins.
	From func(*http.Request) bool
	// alternates sends every second request to a server that is up to date.
	Alternates bool
}

// staleAnswers is how many wrong answers the server gives before it catches up.
const staleAnswers = 6

// WhileLagging runs a step during a lag, and fails if the step never met it.
func (s *Scene) WhileLagging(p *Proxy, l Lag, step func()) {
	s.T.Helper()
	group := s.Expand("SCENE.example.com")
	var (
		mu              sync.Mutex
		begun           bool
		affected, stale int
	)
	reachesLaggard := func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		begun = begun || l.From(r)
		isAffected := r.URL.Path == "/apis" || strings.HasPrefix(r.URL.Path+"/", "/apis/"+group+"/")
		if !begun || !isAffected || stale == staleAnswers {
			return false
		}
		if affected++; l.Alternates && affected%2 == 0 {
			return false
		}
		stale++
		return true
	}
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case !reachesLaggard(r):
			next.ServeHTTP(w, r)
		case r.URL.Path == "/apis":
			ListGroupsWithout(group, w, r, next)
		default:
			http.NotFound(w, r)
		}
	})
	step()
	p.Inject(nil)

	mu.Lock()
	defer mu.Unlock()
	if stale == 0 {
		s.T.Fatal("no request reached the lagging server")
	}
}

// ListGroupsWithout answers a request for /apis as a server does that has not seen a group.
func ListGroupsWithout(group string, w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Set("Accept", "application/json") // an APIGroupList, which every client of discovery understands
	r.Header.Del("Accept-Encoding")
	recorded := httptest.NewRecorder()
	next.ServeHTTP(recorded, r)
	var list map[string]any
	if err := json.Unmarshal(recorded.Body.Bytes(), &list); err != nil {
		panic(http.ErrAbortHandler)
	}
	list["groups"] = slices.DeleteFunc(fieldpath.List(list, "groups"), func(listed any) bool {
		return At(listed, "name") == group
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list)
}

// Lags are the ways in which a lag can meet a command, by name.
var Lags = map[string]Lag{
	"from discovery on":   {From: PathHas("/")},
	"after discovery":     {From: readsWidgets},
	"every other request": {From: PathHas("/"), Alternates: true},
}

func readsWidgets(r *http.Request) bool {
	return strings.Contains(r.URL.Path, ".example.com/v") && strings.Contains(r.URL.Path, "/widgets")
}
