package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func config(documents ...string) input.Config {
	documents = append([]string{"{apiVersion: v1, kind: Namespace, metadata: {name: ns}}"}, documents...)
	return input.Config{Source: input.Source{Body: new(strings.Join(documents, "\n---\n")), Namespace: "ns"}}
}

func patterns(t *testing.T, text string) ident.Patterns {
	t.Helper()
	pattern, err := ident.ParsePattern(text)
	must(t, err)
	return ident.Patterns{pattern}
}

// fields names paths in every object, or in none if there are no paths.
func fields(t *testing.T, paths ...string) input.Fields {
	return input.Fields{{Target: patterns(t, "*/*")[0], Paths: paths}}
}

// applied returns the state that an apply of a configuration leaves.
func applied(t *testing.T, c input.Config) plan.State {
	t.Helper()
	b, err := input.Build(c.Source)
	must(t, err)
	c.WriteOnlyBody = nil
	state := plan.State{ID: "id", Config: c, Complete: true, Objects: b.Show(c.Objects, nil)}
	for _, o := range b.Objects {
		entry := inventory.Entry{Key: o.Key, Version: o.Version, WriteOnly: o.WriteOnly}
		entry.Namespace = o.Key.In(c.Namespace).Namespace
		state.Inventory.Entries = append(state.Inventory.Entries, entry)
	}
	return state
}

// planned returns the set of a plan that has no cluster.
func planned(t *testing.T, prior plan.State, c input.Config) *plan.Plan {
	t.Helper()
	b, err := input.Build(c.Source)
	must(t, err)
	r := &plan.Run{Config: c, Prior: prior, Previous: prior.Config.Objects()}
	return plan.Decide(r, plan.Pair(c.Namespace, b.Objects, prior.Inventory.Entries))
}

func update(t *testing.T, before, after string) []Object {
	t.Helper()
	return Objects(planned(t, applied(t, config(before)), config(after)), nil)
}

func (r Report) String() string { return strings.Join(r.Lines(), "\n") }

// everything returns all four reports.
func everything(p *plan.Plan) string {
	objects := Objects(p, nil)
	var texts []string
	for _, r := range []Report{CRDs(objects), Permissions(objects), Lists(objects), LongText(objects, Redactor(p))} {
		if len(r) > 0 {
			texts = append(texts, r.String())
		}
	}
	return strings.Join(texts, "\n")
}

// expect compares a report with lines that are indented by tabs.
func expect(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimSpace(strings.ReplaceAll(want, "\t", ""))
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

func doc(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, rest)
}

func pod(spec string) string {
	return doc("apps/v1", "Deployment", "web", "spec: {template: {spec: {"+spec+"}}}")
}

func configMap(text string) string {
	return doc("v1", "ConfigMap", "conf", fmt.Sprintf("data: {file: %q}", text))
}

// longFile has 900 numbered lines, after the given replacements.
func longFile(replacements ...string) string {
	var text strings.Builder
	for i := range 900 {
		fmt.Fprintf(&text, "line %d.\n", i+1)
	}
	return strings.NewReplacer(replacements...).Replace(text.String())
}
