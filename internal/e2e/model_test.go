package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
)

// model says what two bundles and an outsider, who share a few names, must end up with.
type model struct {
	*scene
	random  *rand.Rand
	bundles [2]*modelBundle
	objects map[string]modelObject
}

type modelBundle struct {
	*scene
	proxy *proxy
	title string
	body  map[string]string
	// created is false until an apply has finished, and again after a destroy.
	created bool
}

type modelObject struct {
	// owner is the title of the bundle whose id it carries, and named that of the one whose name it carries.
	owner, named, uid, value string
}

var modelNames = []string{"a", "b", "c", "d", "e"}

// TestTwoBundlesFollowTheModel runs seeded sequences of edits, outside changes and failures. MODEL_SEEDS says how many.
func TestTwoBundlesFollowTheModel(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("MODEL_SEEDS"), "3"))
	must(t, err)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			m := &model{scene: newScene(t), random: random, objects: map[string]modelObject{}}
			for i := range m.bundles {
				s := m.neighbour()
				title := fmt.Sprint(m.name, "-", i)
				m.bundles[i] = &modelBundle{scene: s, proxy: s.proxy(), title: title, body: map[string]string{}}
			}
			for range 24 {
				m.step()
			}
			for _, b := range m.bundles {
				m.destroy(b)
			}
		})
	}
}

func (m *model) step() {
	b, name := m.bundles[m.random.IntN(2)], modelNames[m.random.IntN(len(modelNames))]
	switch roll := m.random.IntN(10); {
	case roll < 4:
		m.edit(b)
		m.apply(b, "")
	case roll < 6:
		m.edit(b)
		m.apply(b, name)
	case roll < 9:
		m.meddle(name)
	default:
		m.destroy(b)
	}
}

// edit changes a body, and mostly keeps it clear of others' objects.
func (m *model) edit(b *modelBundle) {
	for _, name := range modelNames {
		if roll := m.random.IntN(6); roll == 0 || (m.isForeign(b, name) && roll < 5) {
			delete(b.body, name)
		} else if roll < 3 || roll == 5 {
			b.body[name] = fmt.Sprint(m.random.IntN(100))
		}
	}
	documents := []string{emptyList}
	for name, value := range b.body {
		documents = append(documents, configMap(name, value))
	}
	b.bundle(docs(documents...), fmt.Sprintf("name = %q", b.title))
}

func (m *model) isForeign(b *modelBundle, name string) bool {
	object, exists := m.objects[name]
	return exists && object.named != b.title
}

// apply fails the write of the named object, if any, after the server has acted on it.
func (m *model) apply(b *modelBundle, failing string) {
	m.t.Logf("%s applies %v, failing at %q", b.title, b.body, failing)
	var hit atomic.Bool
	b.proxy.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPatch || !writeOf(failing)(r) || b.body[failing] == "" {
			next.ServeHTTP(w, r)
			return
		}
		hit.Store(true)
		next.ServeHTTP(httptest.NewRecorder(), r)
		broken(w, r)
	})
	out, err := b.try("apply", "-auto-approve")
	b.proxy.inject(nil)
	refused := slices.ContainsFunc(modelNames, func(name string) bool {
		return b.body[name] != "" && m.isForeign(b, name)
	})
	if (err != nil) != (refused || hit.Load()) {
		m.t.Fatalf("refused is %t and hit is %t, but the result is %v:\n%s", refused, hit.Load(), err, out.text)
	}
	for _, name := range modelNames {
		object, value := m.objects[name], b.body[name]
		switch {
		case value != "" && !refused:
			m.objects[name] = modelObject{b.title, b.title, object.uid, value}
		case value != "" || object.owner != b.title:
		case !b.created && (!refused || out.count("Objects were released") > 0):
			object.owner = "" // it left the body after a failed create
			m.objects[name] = object
		case err == nil:
			delete(m.objects, name)
		}
	}
	b.created = b.created || err == nil
	if m.check(); err == nil {
		b.settled()
	}
}

func (m *model) meddle(name string) {
	object, exists := m.objects[name]
	action := m.random.IntN(3)
	m.t.Logf("the outsider does %d to %s", action, name)
	if exists && action == 0 {
		m.patch("cm/"+name, `{"data": {"k": "meddled"}}`)
		object.value = "meddled"
		m.objects[name] = object
		return
	}
	if exists {
		m.remove("cm/" + name)
		delete(m.objects, name)
	}
	if action == 1 {
		m.create("cm", configMap(name, "outsider's"))
		m.objects[name] = modelObject{value: "outsider's"}
	}
	m.check()
}

func (m *model) destroy(b *modelBundle) {
	m.t.Logf("%s is destroyed", b.title)
	// the last edit may have been refused, and Terraform plans before it destroys
	b.bundle(emptyList, fmt.Sprintf("name = %q", b.title))
	b.destroy()
	b.created = false
	maps.DeleteFunc(m.objects, func(_ string, object modelObject) bool { return object.owner == b.title })
	m.check()
}

// check compares the cluster with the model, which learns the UIDs of new objects.
func (m *model) check() {
	m.t.Helper()
	for _, name := range modelNames {
		want, exists := m.objects[name]
		if !exists {
			m.absent("cm/" + name)
			continue
		}
		live := m.get("cm/" + name)
		got := modelObject{
			named: fieldpath.Text(live, "metadata", "annotations", "kubeyaml/bundle"),
			uid:   fieldpath.Text(live, "metadata", "uid"), value: fieldpath.Text(live, "data", "k"),
		}
		if at(live, idLabel) != nil {
			got.owner = got.named
		}
		if want.uid = cmp.Or(want.uid, got.uid); got != want {
			m.t.Fatalf("%s is %+v, want %+v", name, got, want)
		}
		m.objects[name] = want
	}
}
