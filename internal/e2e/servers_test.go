package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// proxy stands between the provider and the cluster, on loopback.
type proxy struct {
	*httptest.Server
	mu          sync.Mutex
	requests    []string
	connections map[string]bool
	fault       fault
}

// fault handles a request in place of the cluster, which it can reach through next. n counts from 1.
type fault func(n int, w http.ResponseWriter, r *http.Request, next http.Handler)

// proxy sends the scene's requests through a new proxy. Where the cluster has
// several API servers it is their balancer, and sends each request to the next one.
func (s *scene) proxy() *proxy {
	s.t.Helper()
	var servers []*url.URL
	for _, host := range s.cluster.Hosts {
		server, err := url.Parse(host)
		must(s.t, err)
		servers = append(servers, server)
	}
	var turn atomic.Int64
	transport := s.cluster.Transport()
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(servers[int(turn.Add(1))%len(servers)]) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	p := &proxy{connections: map[string]bool{}}
	p.Server = s.cluster.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests, p.connections[r.RemoteAddr] = append(p.requests, r.Method+" "+r.URL.RequestURI()), true
		n, fault := len(p.requests), p.fault
		p.mu.Unlock()
		if fault == nil {
			forward.ServeHTTP(w, r)
		} else {
			fault(n, w, r, forward)
		}
	}))
	s.t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
		transport.CloseIdleConnections()
	})
	s.connect(p.URL, s.cluster.Token)
	return p
}

// inject starts a new count, with a fault or with nil.
func (p *proxy) inject(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests, p.connections, p.fault = nil, map[string]bool{}, f
}

// seen returns the requests that match a regular expression.
func (p *proxy) seen(expression string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	matches := regexp.MustCompile(expression).MatchString
	return slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool { return !matches(request) })
}

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }

// writes returns the method and the last part of the path of each request that could change the cluster.
func (p *proxy) writes() []string {
	var writes []string
	for _, request := range p.seen(`^(PATCH|POST|PUT|DELETE)`) {
		if address, query, _ := strings.Cut(request, "?"); !strings.Contains(query, "dryRun") {
			writes = append(writes, strings.Fields(address)[0]+" "+filepath.Base(address))
		}
	}
	return writes
}

// when applies a handler to the requests that match, and forwards the others.
func when(matches func(*http.Request) bool, handler http.HandlerFunc) fault {
	return func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			handler(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// before acts once, just ahead of the first request that matches, and forwards every request.
func before(matches func(*http.Request) bool, act func()) fault {
	var once sync.Once
	return func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			once.Do(act)
		}
		next.ServeHTTP(w, r)
	}
}

func writeOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return isWrite(r) && strings.HasSuffix(r.URL.Path, "/"+name) }
}

func pathHas(part string) func(*http.Request) bool {
	return func(r *http.Request) bool { return strings.Contains(r.URL.Path, part) }
}

func answer(code int32, reason metav1.StatusReason, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(code))
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: message,
		})
	}
}

// broken is an error that is not retried, and does not say whether the server acted.
var broken = answer(http.StatusInternalServerError, metav1.StatusReasonInternalError, "injected fault")

// cutOff lets the server act, and drops the connection in place of its answer.
func cutOff(r *http.Request, next http.Handler) {
	if !r.URL.Query().Has("watch") {
		next.ServeHTTP(httptest.NewRecorder(), r)
	}
	panic(http.ErrAbortHandler)
}

// webhook is a real admission webhook for the scene's namespace.
type webhook struct {
	down  atomic.Bool
	calls atomic.Int64
}

// verdict is a webhook's answer. The zero verdict allows.
type verdict struct {
	deny, warn, jsonPatch string
	code                  int32 // of a denial
}

// webhook registers decide for writes of the given resources. collection is "mutating" or "validating".
func (s *scene) webhook(
	collection, resources string, decide func(object map[string]any, dryRun bool) verdict,
) *webhook {
	s.t.Helper()
	hook := &webhook{}
	var probed atomic.Bool
	server := s.cluster.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var object map[string]any
		if hook.down.Load() || json.NewDecoder(r.Body).Decode(&review) != nil ||
			kjson.Unmarshal(review.Request.Object.Raw, &object) != nil {
			hook.calls.Add(1)
			panic(http.ErrAbortHandler)
		}
		var v verdict
		if review.Request.Kind.Kind == "LimitRange" {
			probed.Store(true)
		} else {
			hook.calls.Add(1)
			v = decide(object, *review.Request.DryRun)
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: v.deny == "",
			Result: &metav1.Status{Message: v.deny, Code: v.code}}
		if v.warn != "" {
			review.Response.Warnings = []string{v.warn}
		}
		if v.jsonPatch != "" {
			review.Response.Patch, review.Response.PatchType = []byte(v.jsonPatch), new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.t.Cleanup(server.Close)
	s.create(collection, fmt.Sprintf(`
metadata: {name: SCENE}
webhooks:
- name: SCENE.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SCENE}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [limitranges, %s]}]
`, server.URL, base64.StdEncoding.EncodeToString(s.cluster.Certificate), resources))
	eventually(s.t, "the webhook is called", func() bool {
		s.create("/api/v1/namespaces/SCENE/limitranges?dryRun=All", "metadata: {name: probe}")
		return probed.Load()
	})
	return hook
}
