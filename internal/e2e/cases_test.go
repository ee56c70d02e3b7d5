package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Each file in testdata/cases starts with its right result. The files have fixed names, in one namespace.
var acceptedCases = map[string]func(s *scene, applied output){
	"aggregated-role.yaml": func(s *scene, _ output) {
		eventually(s.t, "the rules are aggregated", func() bool {
			return at(s.get("clusterrole/cases-aggregate"), "rules[0]") != nil
		})
		s.settled()
		version := at(s.get("clusterrole/cases-aggregate"), "rules")
		s.bundle(readFile(s.t, s.Dir, "body.yaml"), `name = "SCENE-renamed"`)
		s.apply().lacks("Warning")
		s.expect("clusterrole/cases-aggregate", "rules", version)
	},
	"lenient-syntax.yaml": func(s *scene, _ output) {
		s.expect("cm/lenient", "data", map[string]string{
			"mode": "merged", "dash": "-", "escaped": "isn't", "noted": "text", "script": "echo done\n"})
	},
	"export.yaml": func(s *scene, applied output) {
		applied.lacks("slow", "48211", "managedFields")
		s.expect("cm/default/exported", "data.mode", "fast")
		s.expect("cm/default/exported", "metadata.annotations", map[string]string{"kubeyaml/bundle": "SCENE"})
	},
	"job-empty-pull-secret.yaml": func(s *scene, applied output) {
		s.expect("job/default/empty-pull-secret", "spec.template.spec.imagePullSecrets", []any{map[string]any{}})
		s.equal("the number of warnings", applied.count("imagePullSecrets[0].name"), 1)
	},
	"list-misspelled-version.yaml": func(s *scene, applied output) {
		applied.says(`"apiVersin" is not a field of a List`).lacks("b3BlcmF0b3I=")
		s.expect("secret/default/listed-secret", "data.username", "b3BlcmF0b3I=")
	},
	"repeated-env.yaml": func(s *scene, applied output) {
		applied.says(`env repeats "MODE"`, `Deployment/repeated-env (yaml_body line 9): the key "tier" is repeated`)
		s.expect("deploy/repeated-env", "spec.template.spec.containers[0].env",
			[]map[string]string{{"name": "MODE", "value": "last"}})
		s.expect("deploy/repeated-env", "metadata.labels.tier", "last")
	},
	"reverse-order.yaml": func(s *scene, _ output) {
		s.expect("/apis/cases.example.com/v1/namespaces/reverse-order/widgets/first", "spec",
			map[string]int64{"size": 9007199254740993})
		s.exist("clusterrole/cases:widget-reader")
	},
	"rewritten-values.yaml": func(s *scene, _ output) {
		s.expect("deploy/rewritten", "spec.template.spec.volumes[0].configMap.defaultMode", 0o644)
		s.patch("deploy/rewritten", `{"spec": {"revisionHistoryLimit": 3}}`) // so that its fields are compared
		s.settled().lacks("Warning")
		s.actAs(false, `[{apiGroups: [apps], resources: [deployments], verbs: [get]}]`)
		s.settled().says("without a dry run")
		s.connect(s.cluster.Host, s.cluster.Token)
	},
	"secret-forms.yaml": func(s *scene, applied output) {
		s.expect("secret/forms", "data", map[string]string{
			"password": encoded("canary-plain-value"), "both": encoded("from-string-data"),
			"wrapped": encoded("canary-wrapped-value")})
		s.patch("secret/forms", `{"metadata": {"labels": {"a": "b"}}}`)
		for _, out := range []output{applied, s.run("show")} {
			out.says("wrapped").lacks("canary", "Y2FuYXJ5", "from-", "ZnJvbS")
		}
	},
	"separators.yaml": func(s *scene, _ output) {
		s.equal("the number of objects", len(fieldpath.Map(s.attribute("objects"))), 5)
		s.exist("cm/sep-1", "cm/sep-3", "cm/sep-4")
		s.expect("cm/sep-2", "data.text", "above\n---\nbelow\n")
		s.expect("cm/sep-5", "metadata.annotations",
			map[string]string{"tier": "base", "team": "b", "kubeyaml/bundle": "SCENE"})
	},
	"typed-lists.yaml": func(s *scene, _ output) {
		s.equal("the number of objects", len(fieldpath.Map(s.attribute("objects"))), 4)
		s.exist("cm/typed-1", "cm/nested-1")
		s.expect("/apis/cases.example.com/v1/namespaces/SCENE/allowlists/office", "spec.items[0].cidr", "192.0.2.0/24")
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
	must(t, err)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			test(newScene(t), file.Name(), readFile(t, "testdata", "cases", folder, file.Name()))
		})
	}
}

func TestAcceptedCases(t *testing.T) {
	eachCase(t, "accept", func(s *scene, name, body string) {
		s.bundle(body)
		acceptedCases[name](s, s.apply())
		s.settled()
		s.destroy()
	})
}

func TestRefusedCases(t *testing.T) {
	eachCase(t, "refuse", func(s *scene, name, body string) {
		if refusedCases[name] == nil {
			s.t.Fatal("no result is stated for this file")
		}
		s.bundle(body, `namespace = "default"`)
		s.fails("apply").says(refusedCases[name]...).lacks("73519468", "Creating...")
		s.absent("cm/default/innocent")
	})
}

func TestExportsOfAllocatedObjectsApplyElsewhere(t *testing.T) {
	s := newScene(t)
	token := doc("v1", "Secret", "token, annotations: {kubernetes.io/service-account.name: default}",
		"type: kubernetes.io/service-account-token")
	s.await("sa/default")
	s.kubectl(docs(service("web", "type: NodePort"), job("once", "once"), deployment("web", "web"), pvc("data", ""),
		token), "apply", "-n", s.name, "-f", "-")
	eventually(t, "there is a token", func() bool { return at(s.get("secret/token"), "data.token") != nil })
	export := s.kubectl("", "get", "-n", s.name, "svc,job,deploy,pvc,secret", "-o", "yaml", "--show-managed-fields")
	s.create("ns", "metadata: {name: SCENE-copy}")
	s.await("sa/SCENE-copy/default")
	s.bundle(strings.ReplaceAll(export, "namespace: "+s.name, "namespace: SCENE-copy"), "wait = false")
	s.apply()
	s.exist("svc/SCENE-copy/web", "job/SCENE-copy/once")
	eventually(t, "the copy has a token of its own", func() bool {
		return at(s.get("secret/SCENE-copy/token"), "data.namespace") == encoded(s.name+"-copy")
	})
	s.settled()
}
