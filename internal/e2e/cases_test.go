package e2e

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Each file in testdata/cases starts with its right result. The files have fixed names, in one namespace.
var acceptedCases = map[string]func(s *scene, applied Output){
	"aggregated-role.yaml": func(s *scene, _ Output) {
		Eventually(s.T, "the rules are aggregated", func() bool {
			return At(s.Get("clusterrole/cases-aggregate"), "rules[0]") != nil
		})
		s.Settled()
		version := At(s.Get("clusterrole/cases-aggregate"), "rules")
		s.Bundle(ReadFile(s.T, s.Dir, "body.yaml"), `name = "SCENE-renamed"`)
		s.Apply().Lacks("Warning")
		s.Expect("clusterrole/cases-aggregate", "rules", version)
	},
	"lenient-syntax.yaml": func(s *scene, _ Output) {
		s.Expect("cm/lenient", "data", map[string]string{
			"mode": "merged", "dash": "-", "escaped": "isn't", "noted": "text", "script": "echo done\n"})
	},
	"export.yaml": func(s *scene, applied Output) {
		applied.Lacks("slow", "48211", "managedFields")
		s.Expect("cm/default/exported", "data.mode", "fast")
		s.Expect("cm/default/exported", "metadata.annotations", map[string]string{"kubeyaml/bundle": "SCENE"})
	},
	"job-empty-pull-secret.yaml": func(s *scene, applied Output) {
		s.Expect("job/default/empty-pull-secret", "spec.template.spec.imagePullSecrets", []any{map[string]any{}})
		s.Equal("the number of warnings", applied.Count("imagePullSecrets[0].name"), 1)
	},
	"list-misspelled-version.yaml": func(s *scene, applied Output) {
		applied.Says(`"apiVersin" is not a field of a List`).Lacks("b3BlcmF0b3I=")
		s.Expect("secret/default/listed-secret", "data.username", "b3BlcmF0b3I=")
	},
	"repeated-env.yaml": func(s *scene, applied Output) {
		applied.Says(`env repeats "MODE"`, `Deployment/repeated-env (yaml_body line 9): the key "tier" is repeated`)
		s.Expect("deploy/repeated-env", "spec.template.spec.containers[0].env",
			[]map[string]string{{"name": "MODE", "value": "last"}})
		s.Expect("deploy/repeated-env", "metadata.labels.tier", "last")
	},
	"reverse-order.yaml": func(s *scene, _ Output) {
		s.Expect("/apis/cases.example.com/v1/namespaces/reverse-order/widgets/first", "spec",
			map[string]int64{"size": 9007199254740993})
		s.Exist("clusterrole/cases:widget-reader")
	},
	"rewritten-values.yaml": func(s *scene, _ Output) {
		s.Expect("deploy/rewritten", "spec.template.spec.volumes[0].configMap.defaultMode", 0o644)
		s.Patch("deploy/rewritten", `{"spec": {"revisionHistoryLimit": 3}}`) // so that its fields are compared
		s.Settled().Lacks("Warning")
		s.ActAs(false, `[{apiGroups: [apps], resources: [deployments], verbs: [get]}]`)
		s.Settled().Says("without a dry run")
		s.Connect(s.Cluster.Host, s.Cluster.Token)
	},
	"secret-forms.yaml": func(s *scene, applied Output) {
		s.Expect("secret/forms", "data", map[string]string{
			"password": Encoded("canary-plain-value"), "both": Encoded("from-string-data"),
			"wrapped": Encoded("canary-wrapped-value")})
		s.Patch("secret/forms", `{"metadata": {"labels": {"a": "b"}}}`)
		for _, out := range []Output{applied, s.Run("show")} {
			out.Says("wrapped").Lacks("canary", "Y2FuYXJ5", "from-", "ZnJvbS")
		}
	},
	"separators.yaml": func(s *scene, _ Output) {
		s.Equal("the number of objects", len(fieldpath.Map(s.Attribute("objects"))), 5)
		s.Exist("cm/sep-1", "cm/sep-3", "cm/sep-4")
		s.Expect("cm/sep-2", "data.text", "above\n---\nbelow\n")
		s.Expect("cm/sep-5", "metadata.annotations",
			map[string]string{"tier": "base", "team": "b", "kubeyaml/bundle": "SCENE"})
	},
	"typed-lists.yaml": func(s *scene, _ Output) {
		s.Equal("the number of objects", len(fieldpath.Map(s.Attribute("objects"))), 4)
		s.Exist("cm/typed-1", "cm/nested-1")
		s.Expect("/apis/cases.example.com/v1/namespaces/SCENE/allowlists/office", "spec.items[0].cidr", "192.0.2.0/24")
	},
}

var refusedCases = map[string][]string{
	"generate-name.yaml":       {"ConfigMap (yaml_body line 2)", "generateName", "metadata.name"},
	"missing-separator.yaml":   {"yaml_body line 5", `missing "---"`},
	"same-object-twice.yaml":   {"ConfigMap/default/twice (yaml_body line 2) and ConfigMap/twice (yaml_body line 7)"},
	"secret-with-number.yaml":  {"Secret/numeric (yaml_body line 2)", "stringData.pin", "quote it"},
	"unknown-field.yaml":       {"Service/typo (yaml_body line 6): spec.portz is not a field of Service"},
	"unrendered-template.yaml": {"yaml_body line 5", "template that was not rendered"},
}

func eachCase(t *testing.T, folder string, test func(s *scene, name, body string)) {
	t.Parallel()
	files, err := os.ReadDir(filepath.Join("testdata", "cases", folder))
	Must(t, err)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			test(newScene(t), file.Name(), ReadFile(t, "testdata", "cases", folder, file.Name()))
		})
	}
}

func TestAcceptedCases(t *testing.T) {
	eachCase(t, "accept", func(s *scene, name, body string) {
		s.Bundle(body)
		acceptedCases[name](s, s.Apply())
		s.Settled()
		s.Destroy()
	})
}

func TestRefusedCases(t *testing.T) {
	eachCase(t, "refuse", func(s *scene, name, body string) {
		if refusedCases[name] == nil {
			s.T.Fatal("no result is stated for this file")
		}
		s.Bundle(body, `namespace = "default"`)
		s.Fails("apply").Says(refusedCases[name]...).Lacks("73519468", "Creating...")
		s.Absent("cm/default/innocent")
	})
}
