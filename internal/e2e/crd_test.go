package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

var (
	clusterWidgetCRD = strings.Replace(widgetCRD, "Namespaced", "Cluster", 1)
	// relaxedWidgetCRD allows a negative size.
	relaxedWidgetCRD = strings.Replace(widgetCRD, "minimum: 0", "minimum: -5", 1)
	recreateCRDs     = []string{`recreate = ["CustomResourceDefinition/*"]`, "force_destroy = true", timeouts("1m")}
)

func TestUnchangedObjectsOfARecreatedCRDAreCreatedAgain(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(widgetCRD, widget("w", "{size: 1}")))
	s.apply()
	oldCRD, oldWidget := s.uid(crdRef), s.uid("widget/w")

	// A real server holds only a CRD's scope and names immutable, and both are part of its objects' identity.
	refusal := apierrors.NewInvalid(
		schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		s.expand("widgets.SCENE.example.com"),
		field.ErrorList{field.Forbidden(field.NewPath("spec", "versions"), "field is immutable")}).Status()
	refusal.APIVersion, refusal.Kind = "v1", "Status"
	text, err := json.Marshal(refusal)
	must(t, err)
	updatesOldCRD := func(r *http.Request) bool {
		return r.Method == http.MethodPatch && r.URL.Path == s.path(crdRef) && s.uid(crdRef) == oldCRD
	}
	p.inject(when(updatesOldCRD, replay(int(refusal.Code), string(text))))

	s.bundle(docs(relaxedWidgetCRD, widget("w", "{size: 1}")), recreateCRDs...)
	s.apply().says("will be deleted and created again")
	s.expect("widget/w", "spec.size", 1)
	s.equal("whether the Widget is the old one", s.uid("widget/w") == oldWidget, false)
	s.settled()
}

func TestObjectsOfARecreatedCRDFollowItsScope(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(widgetCRD, widget("w", "{size: 1}")))
	s.apply()
	for _, step := range []struct{ crd, reference string }{
		{clusterWidgetCRD, "/apis/SCENE.example.com/v1/widgets/w"},
		{widgetCRD, "widget/w"},
	} {
		s.bundle(docs(step.crd, widget("w", "{size: 1}")), recreateCRDs...)
		s.apply().says("will be deleted and created again")
		s.expect(step.reference, "spec.size", 1)
		s.settled()
	}
	s.destroy()
	s.absent(crdRef)
}

func TestWriteThatMeetsACRDsOldSchemaIsRetried(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(widgetCRD, widget("w", "{size: 1}")))
	s.apply()

	// The server's own verdict under the old schema is given once more after the CRD's upgrade.
	_, err := s.cluster.Do(t.Context(), http.MethodPatch, s.path("widget/w"), `{"spec": {"size": -1}}`)
	refusal, refused := errors.AsType[*testcluster.StatusError](err)
	if !refused || refusal.Code != http.StatusUnprocessableEntity {
		t.Fatalf("the old schema answered %v", err)
	}
	var writes atomic.Int64
	isFirstWrite := func(r *http.Request) bool { return writeOf("w")(r) && writes.Add(1) == 1 }
	p.inject(when(isFirstWrite, replay(refusal.Code, refusal.Body)))

	s.bundle(docs(relaxedWidgetCRD, widget("w", "{size: -1}")))
	s.apply()
	s.expect("widget/w", "spec.size", -1)
	s.equal("whether the write was repeated", writes.Load() > 1, true)
}

// replay answers with a JSON text.
func replay(code int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, text)
	}
}
