package input

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

func TestAnEntryThatMasksNothingIsRefusedOnlyWhenItIsNew(t *testing.T) {
	body := pod("web", env("PIN", "canary")) + "---\n" + secretHead + "stringData: {k: v}"
	for rule, want := range map[string]string{
		"Pod/web spec.containers[*].env[name=PNI].value": `no object that "Pod/web" picks has spec.containers[*]`,
		"Pod/web nothing.like.it":                        "has nothing.like.it",
		"Pod/web spec data":                              "has data",
		"Secret/* data.other":                            "has data.other",
		"Pod/wbe spec":                                   `"Pod/wbe" matches no object`,
		"Widget/far-off spec":                            `"Widget/far-off" matches no object`,
	} {
		t.Run(rule, func(t *testing.T) {
			s := source(t, body, rule)
			for _, before := range []Source{{}, source(t, body), source(t, body, "Pod/web other")} {
				p := plan(before, s)
				p.isRefused(t, want)
				lacksCanary(t, p.refusal, p.warnings)
			}
			edit := plan(s, source(t, body+"\ntype: Opaque", rule))
			if edit.isRefused(t, ""); !strings.Contains(edit.warnings, want) {
				t.Errorf("the warnings are %s", edit.warnings)
			}
		})
	}
}

func TestAnEntryNeedsNoValueThatAPlanCanSee(t *testing.T) {
	web := source(t, "", "Pod/web").Sensitive[0].Target
	pin := fieldpath.MustParse("spec.containers[name=app].env[name=PIN].value")
	withPin, without := pod("web", env("PIN", "a")), pod("web", env("MODE", "a"))
	for name, declare := range map[string]func(*Source){
		"unknown": func(s *Source) {
			s.Body, s.Sets = &withPin, []transform.Set{{Target: web, Field: pin, Unknown: true}}
		},
		"excluded":   func(s *Source) { s.Body, s.Exclude = &withPin, ident.Patterns{web} },
		"write-only": func(s *Source) { s.Body, s.WriteOnlyBody = nil, &withPin },
		"removed":    func(s *Source) { s.Removed = Fields{{web, []string{pin.String()}}} },
	} {
		t.Run(name, func(t *testing.T) {
			for path, want := range map[string]string{pin.String(): "", "spec.containers[*].evn": "evn"} {
				s := source(t, without, "Pod/web "+path)
				declare(&s)
				plan(Source{}, s).isRefused(t, want)
			}
		})
	}

	s := source(t, secretHead+"stringData: {k: v}", "Secret/* stringData.k data.k")
	plan(Source{}, s).isRefused(t, "")
	s.Exclude = ident.Patterns{s.Sensitive[0].Target}
	plan(Source{}, s).isRefused(t, "")
}

func TestAWithheldBodyMayHaveWhatAnEntryNames(t *testing.T) {
	before := source(t, pod("web", ""))
	before.Shown = map[string]string{"Pod/db": WriteOnlyStub(ident.Key{Kind: "Pod", Name: "db"}, "v1", nil)}
	plan(before, source(t, pod("web", ""), "Pod/db spec.x")).isRefused(t, "")
	plan(before, source(t, pod("web", ""), "Pod/web spec.x")).isRefused(t, "has spec.x")
}

const pinRule = "Pod/web spec.containers[*].env[name=PIN].value"

// maskedUnder returns a state that masks the value of PIN, although its only entry does not lead there.
func maskedUnder(t *testing.T, rule string) Source {
	t.Helper()
	body := pod("web", "image: open, "+env("PIN", "canary"))
	state := source(t, body, rule)
	state.Shown = plan(Source{}, source(t, body, pinRule)).objects
	return state
}

func TestAStateKeepsItsMasksWhileAnEntryMasksNothing(t *testing.T) {
	for _, rule := range []string{
		"Pod/web spec.containers[*].env[name=PNI].value", "Pod/wbe spec.containers[*].env[*].value",
	} {
		t.Run(rule, func(t *testing.T) {
			state := maskedUnder(t, rule)
			if p := plan(state, source(t, *state.Body, rule)); !maps.Equal(p.objects, state.Shown) {
				t.Errorf("an upgrade plans %v", p)
			}

			const edited = "image: other, env: [{name: PIN, value: canary2}, {name: A, value: plain}]"
			next := source(t, pod("web", edited), rule)
			p := plan(state, next)
			p.isRefused(t, "")
			next.Shown = p.objects
			lacksCanary(t, p, plan(next, source(t, pod("web", env("PIN", "canary3")), rule)))
			for _, want := range []string{"other", "plain", "(sensitive value 2)"} {
				if !strings.Contains(p.objects["Pod/web"], want) {
					t.Errorf("no %s in %s", want, p.objects)
				}
			}

			renamed := source(t, pod("web", env("CODE", "canary")), rule)
			plan(state, renamed).isRefused(t, "holds the value that was masked")
			p = plan(state, source(t, *state.Body, pinRule))
			if p.refusal != "" || !maps.Equal(p.objects, state.Shown) {
				t.Errorf("correcting the entry plans %v", p)
			}
			p = plan(state, source(t, *state.Body))
			if p.refusal != "" || !strings.Contains(fmt.Sprint(p), "canary") {
				t.Errorf("removing the entry plans %v", p)
			}

			state.Shown = map[string]string{} // as after a refresh that has found the object deleted
			lacksCanary(t, plan(state, source(t, *state.Body, rule)))

			state.Shown = state.Remask(inClear(state))
			p = plan(state, source(t, *state.Body, rule))
			if lacksCanary(t, p); !maps.Equal(p.objects, state.Shown) || !strings.Contains(fmt.Sprint(p), "open") {
				t.Errorf("the first release's state opens as %s, and plans %v", state.Shown, p)
			}
		})
	}
}

func TestAnEntryThatMasksNothingHidesNothingThatAStateShows(t *testing.T) {
	state := source(t, pod("web", env("MODE", "open")), pinRule)
	state.Shown = inClear(state)
	if p := plan(state, source(t, *state.Body, pinRule)); !maps.Equal(p.objects, state.Shown) {
		t.Errorf("an upgrade plans %v", p)
	}
}
