package input

import (
	"reflect"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
)

const (
	refusedURL   = "args: [http://host?a=b], "
	correctedURL = `args: ["http://host?a=b"], `
)

// withRefusedURL returns the source of a state whose body had the URL without quotes.
func withRefusedURL(t *testing.T, corrected Source) Source {
	t.Helper()
	stored := corrected
	stored.Body = new(strings.ReplaceAll(*corrected.Body, correctedURL, refusedURL))
	stored.Shown = corrected.Stored().Show(nil, nil)
	if _, err := Build(stored); err == nil {
		t.Fatal("the body is not refused")
	}
	return stored
}

func TestStoredBodyThatIsRefusedIsComparedAsFarAsItIsKnown(t *testing.T) {
	for _, c := range []struct {
		name, document  string
		isKnown, isSame bool
	}{
		{"a Secret beside the refused document", secretHead + "stringData: {k: canary}\n", true, true},
		{"a refused document", pod("web", correctedURL+"image: a"), true, true},
		{"one with a masked value", pod("web", correctedURL+env("TOKEN", "canary")), true, false},
		{"one with a long text", pod("web", correctedURL+env("LONG", strings.Repeat("x", 5000))), false, false},
	} {
		corrected := source(t, c.document+"---\n"+pod("other", correctedURL+"image: a"), tokenRule)
		want := corrected.Stored().Objects[0]
		got := withRefusedURL(t, corrected).Objects()[want.Key]
		isSame := got != nil && reflect.DeepEqual(got.Content, want.Content) && got.Masked == want.Masked
		if (got != nil) != c.isKnown || isSame != c.isSame {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestSecretOfARefusedDocumentDoesNotEscapeInItsCorrection(t *testing.T) {
	corrected := source(t, pod("web", correctedURL+env("TOKEN", "canary")), tokenRule)
	stored := withRefusedURL(t, corrected)
	if p := plan(stored, corrected); p.refusal != "" {
		t.Errorf("the correction alone is refused: %s", p.refusal)
	}
	renamed := source(t, pod("web", correctedURL+env("PASSWORD", "canary")), tokenRule)
	plan(stored, renamed).isRefused(t, "seems to take the place")
}

func TestStoredPatchThatIsRefusedLeavesTheObjectsAsTheyWereShown(t *testing.T) {
	s := source(t, pod("web", "image: a"))
	s.Patches = []transform.Patch{{Target: patternOf(t, "Pod/web"), Body: `spec: {hostname: "a?b"}`}}
	want := s.Stored().Objects[0]
	s.Shown = s.Stored().Show(nil, nil)
	s.Patches[0].Body = `spec: {hostname: a?b}`
	_, err := Build(s)
	if got := s.Objects()[want.Key]; err == nil || got == nil || !reflect.DeepEqual(got.Content, want.Content) {
		t.Errorf("got %+v, and the error %v", got, err)
	}
}
