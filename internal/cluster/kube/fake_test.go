package kube

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

var (
	configMaps = api.Resource{
		GroupVersionKind: coreV1.WithKind("ConfigMap"), Plural: "configmaps", Namespaced: true,
		Listable: true, Deletable: true,
	}
	namespaces = api.Resource{
		GroupVersionKind: coreV1.WithKind("Namespace"), Plural: "namespaces", Namespaced: false,
		Listable: true, Deletable: true,
	}
	coreV1 = Pods.GroupVersion()
)

// fakeServer serves the metadata of ConfigMaps, and has no Namespace.
type fakeServer struct {
	*Client
	mu      sync.Mutex
	objects []api.Meta
	// listStatus, if set, gives the status of a list in a namespace, or across the cluster for "".
	listStatus func(namespace string) int
	requests   map[string]int // by what they were
	sent       int            // objects in all lists
}

// answers returns a listStatus.
func answers(acrossCluster, inNamespace int) func(string) int {
	return func(namespace string) int {
		if namespace == "" {
			return acrossCluster
		}
		return inNamespace
	}
}

func newFakeServer(t *testing.T) *fakeServer {
	f := &fakeServer{requests: map[string]int{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1", f.discover)
	routes.HandleFunc("GET /api/v1/configmaps", f.list)
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/configmaps", f.list)
	routes.HandleFunc("/api/v1/namespaces/{namespace}/configmaps/{name}", f.getOrDelete)
	routes.HandleFunc("/api/v1/namespaces/{name}", f.getOrDelete)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.Client = New(Settings{Host: server.URL}, 4, "test")
	return f
}

// add stores a ConfigMap, which belongs to a bundle unless id is empty.
func (f *fakeServer) add(namespace, name, id string) api.Target {
	f.mu.Lock()
	defer f.mu.Unlock()
	meta := api.Meta{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	meta.APIVersion, meta.Kind = "meta.k8s.io/v1", "PartialObjectMetadata"
	if id != "" {
		meta.Labels = map[string]string{marks.IDLabel: id}
	}
	f.objects = append(f.objects, meta)
	return configMap(namespace, name)
}

// fill adds some ConfigMaps to each of some namespaces, which are called prefix-0 and so on.
func (f *fakeServer) fill(prefix string, namespaces, each int, id string) (targets []api.Target) {
	for i := range namespaces * each {
		targets = append(targets, f.add(fmt.Sprint(prefix, "-", i/each), fmt.Sprint(id, "-", i%each), id))
	}
	return targets
}

func configMap(namespace, name string) api.Target {
	return api.Target{Key: ident.Key{Kind: "ConfigMap", Namespace: namespace, Name: name}, Version: "v1"}
}

// expect checks the requests since its last call, but for discovery.
func (f *fakeServer) expect(t *testing.T, what, want string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if got := strings.TrimPrefix(fmt.Sprint(f.requests), "map"); got != "["+want+"]" {
		t.Errorf("%s: the requests were %s, want [%s]", what, got, want)
	}
	clear(f.requests)
}

func (f *fakeServer) discover(w http.ResponseWriter, _ *http.Request) {
	list := metav1.APIResourceList{GroupVersion: "v1"}
	for _, r := range []api.Resource{configMaps, namespaces} {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Plural, Kind: r.Kind, Namespaced: r.Namespaced, Verbs: []string{"list", "delete"},
		})
	}
	_ = json.NewEncoder(w).Encode(list)
}

func (f *fakeServer) list(w http.ResponseWriter, r *http.Request) {
	namespace, query := r.PathValue("namespace"), r.URL.Query()
	if namespace == "" {
		f.requests["cluster"]++
	} else {
		f.requests["namespace"]++
	}
	if f.listStatus != nil && f.listStatus(namespace) != http.StatusOK {
		refuse(w, f.listStatus(namespace), "configmaps")
		return
	}
	selector, _ := labels.Parse(query.Get("labelSelector"))
	items := slices.DeleteFunc(slices.Clone(f.objects), func(m api.Meta) bool {
		return (namespace != "" && m.Namespace != namespace) || !selector.Matches(labels.Set(m.Labels))
	})
	from, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	list := metav1.PartialObjectMetadataList{Items: items[from:min(from+limit, len(items))]}
	list.APIVersion, list.Kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
	if from+limit < len(items) {
		list.Continue = strconv.Itoa(from + limit)
	}
	f.sent += len(list.Items)
	_ = json.NewEncoder(w).Encode(list)
}

func (f *fakeServer) getOrDelete(w http.ResponseWriter, r *http.Request) {
	f.requests[strings.ToLower(r.Method)]++
	i := slices.IndexFunc(f.objects, func(m api.Meta) bool {
		return m.Namespace == r.PathValue("namespace") && m.Name == r.PathValue("name")
	})
	if i < 0 {
		refuse(w, http.StatusNotFound, r.PathValue("name"))
		return
	}
	_ = json.NewEncoder(w).Encode(f.objects[i])
	if r.Method == http.MethodDelete {
		f.objects = slices.Delete(f.objects, i, i+1)
	}
}

func refuse(w http.ResponseWriter, code int, name string) {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Details: &metav1.StatusDetails{Name: name},
	})
}
