package run_test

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

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

var (
	clusterWidgetCRD = strings.Replace(WidgetCRD, "Namespaced", "Cluster", 1)
	// relaxedWidgetCRD allows a negative size.
	relaxedWidgetCRD = strings.Replace(WidgetCRD, "minimum: 0", "minimum: -5", 1)
	recreateCRDs     = []string{`recreate = ["CustomResourceDefinition/*"]`, "force_destroy = true", Timeouts("1m")}
)

func TestUnchangedObjectsOfARecreatedCRDAreCreatedAgain(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(WidgetCRD, Widget("w", "{size: 1}")))
	s.Apply()
	oldCRD, oldWidget := s.UID(CRDRef), s.UID("widget/w")

	// A real server holds only a CRD's scope and names immutable, and both are part of its objects' identity.
	refusal := apierrors.NewInvalid(
		schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		s.Expand("widgets.SCENE.example.com"),
		field.ErrorList{field.Forbidden(field.NewPath("spec", "versions"), "field is immutable")}).Status()
	refusal.APIVersion, refusal.Kind = "v1", "Status"
	text, err := json.Marshal(refusal)
	Must(t, err)
	updatesOldCRD := func(r *http.Request) bool {
		return r.Method == http.MethodPatch && r.URL.Path == s.Path(CRDRef) && s.UID(CRDRef) == oldCRD
	}
	p.Inject(When(updatesOldCRD, replay(int(refusal.Code), string(text))))

	s.Bundle(Docs(relaxedWidgetCRD, Widget("w", "{size: 1}")), recreateCRDs...)
	s.Apply().Says("will be deleted and created again")
	s.Expect("widget/w", "spec.size", 1)
	s.Equal("whether the Widget is the old one", s.UID("widget/w") == oldWidget, false)
	s.Settled()
}

func TestObjectsOfARecreatedCRDFollowItsScope(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(WidgetCRD, Widget("w", "{size: 1}")))
	s.Apply()
	for _, step := range []struct{ crd, reference string }{
		{clusterWidgetCRD, "/apis/SCENE.example.com/v1/widgets/w"},
		{WidgetCRD, "widget/w"},
	} {
		s.Bundle(Docs(step.crd, Widget("w", "{size: 1}")), recreateCRDs...)
		s.Apply().Says("will be deleted and created again")
		s.Expect(step.reference, "spec.size", 1)
		s.Settled()
	}
	s.Destroy()
	s.Absent(CRDRef)
}

func TestWriteThatMeetsACRDsOldSchemaIsRetried(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(WidgetCRD, Widget("w", "{size: 1}")))
	s.Apply()

	// The server's own verdict under the old schema is given once more after the CRD's upgrade.
	_, err := s.Cluster.Do(t.Context(), http.MethodPatch, s.Path("widget/w"), `{"spec": {"size": -1}}`)
	refusal, refused := errors.AsType[*testcluster.StatusError](err)
	if !refused || refusal.Code != http.StatusUnprocessableEntity {
		t.Fatalf("the old schema answered %v", err)
	}
	var writes atomic.Int64
	isFirstWrite := func(r *http.Request) bool { return WriteOf("w")(r) && writes.Add(1) == 1 }
	p.Inject(When(isFirstWrite, replay(refusal.Code, refusal.Body)))

	s.Bundle(Docs(relaxedWidgetCRD, Widget("w", "{size: -1}")))
	s.Apply()
	s.Expect("widget/w", "spec.size", -1)
	s.Equal("whether the write was repeated", writes.Load() > 1, true)
}

// replay answers with a JSON text.
func replay(code int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, text)
	}
}
