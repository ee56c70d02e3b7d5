package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// settings are the places of one bundle that hold keys with values. Each is edited in the body and in the cluster.
var settings = []struct {
	reference, path string
	// isList is true for entries with a name and a value, and isSecret for values that no output may have.
	isList, isSecret bool
}{
	{"cm/conf", "data", false, false},
	{"cm/conf", "metadata.labels", false, false},
	{"secret/login", "data", false, true},
	{"deploy/web", "spec.template.metadata.annotations", false, false},
	{"deploy/web", "spec.template.spec.containers[name=app].env", true, false},
	{"deploy/web", "spec.template.spec.containers[name=vault].env", true, true},
}

var (
	settingKeys = []string{"a", "b", "c"}
	planted     = []string{"canary", Encoded("canary")}
)

// truth edits a bundle and its live objects at random.
type truth struct {
	*scene
	random   *rand.Rand
	declared []map[string]string // by setting
}

// TestClusterHasWhatThePlanShowed runs seeded sequences. MODEL_SEEDS says how many.
func TestClusterHasWhatThePlanShowed(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		m := &truth{scene: newScene(t), random: random}
		for range settings {
			m.declared = append(m.declared, map[string]string{})
		}
		for round := range 5 {
			for range 12 {
				if m.editBody(); round > 0 {
					m.editCluster()
				}
			}
			if vault := m.declared[len(settings)-1]; round == 0 && len(vault) == 0 {
				vault["a"] = "canary" // a new entry of sensitive_fields must mask something
			}
			m.applyAndCompare()
		}
		m.Settled().Lacks(planted...)
	})
}

func (m *truth) pick() (setting int, key, value string) {
	setting, key = m.random.IntN(len(settings)), settingKeys[m.random.IntN(len(settingKeys))]
	if m.random.IntN(3) == 0 {
		return setting, key, ""
	}
	if value = fmt.Sprint("v", m.random.IntN(1000)); settings[setting].isSecret {
		value = "canary" + value
	}
	return setting, key, value
}

func (m *truth) editBody() {
	if setting, key, value := m.pick(); value == "" {
		delete(m.declared[setting], key)
	} else {
		m.declared[setting][key] = value
	}
}

func (m *truth) editCluster() {
	i, key, value := m.pick()
	setting := settings[i]
	if m.random.IntN(12) == 0 {
		m.T.Logf("an export of %s is applied", setting.reference)
		m.ApplyExport(setting.reference)
		return
	}
	manager := []string{"kubectl-edit", "k9s", "a-script"}[m.random.IntN(3)]
	m.T.Logf("%s sets %s of %s %s to %q", manager, key, setting.reference, setting.path, value)
	live, values := m.Get(setting.reference), m.values(m.Get(setting.reference), i)
	if values[key] = value; value == "" {
		delete(values, key)
	}
	var patch map[string]any
	if setting.isList {
		container := fieldpath.MustParse(strings.TrimSuffix(setting.path, ".env"))
		edited := container.Rewrite(live, func(f fieldpath.Found) any {
			return fieldpath.With(fieldpath.Map(f.Value), asEntries(values), "env")
		})
		patch = map[string]any{"spec": edited["spec"]}
	} else if value == "" {
		patch = fieldpath.With(nil, nil, append(strings.Split(setting.path, "."), key)...)
	} else if setting.isSecret {
		patch = fieldpath.With(nil, value, "stringData", key)
	} else {
		patch = fieldpath.With(nil, value, append(strings.Split(setting.path, "."), key)...)
	}
	m.PatchAs(manager, setting.reference, m.asJSON(patch))
}

func asEntries(values map[string]string) []any {
	entries := []any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, map[string]any{"name": key, "value": values[key]})
	}
	return entries
}

func (m *truth) asJSON(value any) string {
	text, err := json.Marshal(value)
	Must(m.T, err)
	return string(text)
}

// values reads one setting of an object, or of its rendering.
func (m *truth) values(object any, setting int) map[string]string {
	values := map[string]string{}
	for _, key := range settingKeys {
		path := settings[setting].path + "." + key
		if settings[setting].isList {
			path = settings[setting].path + "[name=" + key + "].value"
		}
		if value := At(object, path); value != nil {
			values[key] = fieldpath.Text(value)
		}
	}
	return values
}

func (m *truth) configure() {
	d := m.declared
	m.Bundle(Docs(
		Doc("v1", "ConfigMap", "conf, labels: "+m.asJSON(d[1]), "data: "+m.asJSON(d[0])),
		Doc("v1", "Secret", "login", "stringData: "+m.asJSON(d[2])),
		Doc("apps/v1", "Deployment", "web", fmt.Sprintf(`spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: %s}
    spec: {containers: [{name: app, image: app, env: %s}, {name: vault, image: vault, env: %s}]}`,
			m.asJSON(d[3]), m.asJSON(asEntries(d[4])), m.asJSON(asEntries(d[5]))))),
		"wait = false", `manual_changes = "revert"`,
		`sensitive_fields = { "Deployment/web" = ["spec.template.spec.containers[name=vault].env[*].value"] }`)
}

// applyAndCompare requires the values that the plan showed, none that it showed going, and no other change.
func (m *truth) applyAndCompare() {
	m.configure()
	liveBefore := map[string]any{}
	for _, setting := range settings {
		liveBefore[setting.reference] = m.Get(setting.reference)
	}
	plan := m.Run("plan", "-out=reviewed").Lacks(planted...)
	var saved map[string]any
	Must(m.T, kjson.Unmarshal([]byte(m.Run("show", "-json", "reviewed").Text), &saved))
	m.Apply("reviewed").Lacks(planted...)

	keys := map[string]string{
		"cm/conf": "ConfigMap/conf", "secret/login": "Secret/login", "deploy/web": "Deployment.apps/web",
	}
	for i, setting := range settings {
		shown := func(side string) map[string]string {
			var object any
			text := fieldpath.Text(At(saved, "resource_changes[0].change."+side+".objects"), keys[setting.reference])
			m.Output(text).Lacks(planted...)
			_ = kjson.Unmarshal([]byte(text), &object) // a create has nothing before it
			return m.values(object, i)
		}
		want, before, after := m.values(liveBefore[setting.reference], i), shown("before"), shown("after")
		maps.DeleteFunc(want, func(key, _ string) bool {
			// In a masked object, the name of an entry that goes may be concealed too. The warning then has it.
			isNamed := plan.Count(setting.path+"[name="+key+"], by ") > 0
			return (before[key] != "" || isNamed) && after[key] == ""
		})
		for key, value := range after {
			if setting.isSecret {
				value = m.declared[i][key]
			}
			if want[key] = value; setting.reference == "secret/login" {
				want[key] = Encoded(value)
			}
		}
		if got := m.values(m.Get(setting.reference), i); !maps.Equal(got, want) {
			m.T.Fatalf("%s %s is %v, want %v, after:\n%s", setting.reference, setting.path, got, want, plan.Text)
		}
	}
}
