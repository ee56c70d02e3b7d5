package diff

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/jsongen"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func view(t interface{ Fatal(...any) }, sensitive, ignored []string) View {
	v, err := NewView(sensitive, ignored)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestOnlyAChangedSecretGetsANewRevision(t *testing.T) {
	secret := func(data string) map[string]any { return parse(t, "{apiVersion: v1, kind: Secret, data: {"+data+"}}") }
	first, second := secret("a: YQ==, b: YQ=="), secret("a: YQ==, b: Yg==, c: YQ==")
	shown := View{}.Show(first, nil, "")
	want := []string{
		`data.b: "(sensitive value 1)" -> "(sensitive value 2)"`,
		`data.c: (absent) -> "(sensitive value 1)"`,
	}
	if got := Changes(shown, View{}.Show(second, first, shown)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMistypedSecretsAreMasked(t *testing.T) {
	for _, document := range []string{
		"{apiVersion: v1, kind: secret, data: {k: canary}}",
		"{apiVersion: core/v1, kind: Secrets, data: {k: canary}}",
		"{apiVersion: v1, kind: Secert, stringData: {k: canary}}",
		"{apiVersion: v1, kind: Secret, stringdata: {k: canary}}",
		"{apiVersion: v1, kind: Secret, k: canary}",
		"{apiVersion: v1, kind: Secret, metadata: {data: {k: canary}}}",
	} {
		if shown := (View{}).Show(parse(t, document), nil, ""); strings.Contains(shown, "canary") {
			t.Errorf("got %s", shown)
		}
	}
}

func TestChangeShowsWhenAnIgnoredElementComesBeforeTheSecret(t *testing.T) {
	v := view(t, []string{"env[name=B].value"}, []string{"env[name=A]"})
	env := func(value string) map[string]any { return parse(t, "env: [{name: A}, {name: B, value: "+value+"}]") }
	shown := v.Show(env("one"), nil, "")
	if v.Show(env("two"), env("one"), shown) == shown {
		t.Errorf("no change from %s", shown)
	}
}

func TestSecretStaysMaskedWhenItsEntryIsRenamedInTheCluster(t *testing.T) {
	v := view(t, []string{"env[name=TOKEN].value"}, nil)
	declared := parse(t, "env: [{name: TOKEN, value: canary}]")
	live := parse(t, "env: [{name: OTHER, value: canary}]")
	if got := v.ShowLive(live, declared, v.Show(declared, nil, "")); strings.Contains(got, "canary") {
		t.Errorf("got %s", got)
	}
}

func TestSecretStaysMaskedWhenItsListShiftsInTheCluster(t *testing.T) {
	v := view(t, []string{"args[1]"}, nil)
	declared := parse(t, "args: [--password, canary]")
	live := parse(t, "args: [--verbose, --password, canary]")
	if got := v.ShowLive(live, declared, v.Show(declared, nil, "")); strings.Contains(got, "canary") {
		t.Errorf("got %s", got)
	}
}

func TestRenderingIsASCIIStableAndTellsEveryChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := view(t, rapid.SampledFrom([][]string{nil, {"spec"}, {"spec.a", "spec[*][*]"}}).Draw(t, "sensitive"), nil)
		before := jsongen.Object().Draw(t, "before")
		after := fieldpath.With(before, jsongen.Value(2).Draw(t, "value"), "spec", jsongen.Name.Draw(t, "name"))
		shown := v.Show(before, nil, "")
		next := v.Show(after, before, shown)
		switch {
		case strings.ContainsFunc(next, func(r rune) bool { return r > unicode.MaxASCII }) || !json.Valid([]byte(next)):
			t.Fatalf("%s is not ASCII JSON", next)
		case (next == shown) != reflect.DeepEqual(before, after):
			t.Fatalf("was %s\nis  %s", shown, next)
		case v.Show(after, after, next) != next || v.ShowLive(after, after, next) != next:
			t.Fatalf("%s does not settle", next)
		case len(v.rules.Paths) == 0 && !reflect.DeepEqual(unmarshal(next), escapeLines(after)):
			t.Fatalf("%s is not the object", next)
		}
	})
}

func TestNoSensitiveValueIsShownOrSurvivesRedaction(t *testing.T) {
	v := view(t, []string{"spec"}, nil)
	rapid.Check(t, func(t *rapid.T) {
		object := jsongen.Object().Draw(t, "object")
		object = fieldpath.MustParse("spec[*]").Rewrite(object, func(f fieldpath.Found) any {
			return []any{f.Value, "canary" + jsongen.Text.Draw(t, "suffix")}
		})
		message := fmt.Sprintf("%v %q %s", object["spec"], object["spec"], fieldpath.JSON(object))
		for _, text := range []string{v.Show(object, nil, ""), v.ShowLive(object, nil, ""), v.Redact(message, object)} {
			if strings.Contains(text, "canary") {
				t.Fatalf("got %s", text)
			}
		}
	})
}

func TestRedactLeavesTheRestOfAMessageReadable(t *testing.T) {
	secret := parse(t, "{apiVersion: v1, kind: Secret, data: {short: YQ==, lines: Zmlyc3QKc2Vjb25k}}")
	got := View{}.Redact(`data has "a" and YQ==, a bad line: second`, secret)
	if want := `data has "(sensitive)" and (sensitive), (sensitive) bad line: (sensitive)`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestChangesNameAnElementOnlyIfItIsTheSameOnBothSides(t *testing.T) {
	got := Changes(
		`{"env": [{"name": "A", "value": "1"}, {"name": "B"}]}`,
		`{"env": [{"name": "A", "value": "2"}, {"name": "C"}]}`,
	)
	if want := []string{`env[name=A].value: "1" -> "2"`, `env[1].name: "B" -> "C"`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
