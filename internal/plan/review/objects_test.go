package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

func env(variables string) string { return pod("containers: [{name: app, env: [" + variables + "]}]") }

func TestMaskedValuesAreInNoReport(t *testing.T) {
	const token = "spec.template.spec.containers[*].env[name=TOKEN].value"
	oldEnv := env("{name: A, value: a}, {name: TOKEN, value: hunter1}")
	newEnv := env("{name: TOKEN, value: hunter2}")
	oldFile, newFile := configMap(longFile("line 5.", "hunter1")), configMap(longFile("line 5.", "hunter2"))
	withDefault := func(value string) string {
		return crd(version("v1", stored, "minimum: "+value[6:]+", default: "+value))
	}
	users := func(name string) string {
		return binding("RoleBinding", name, "Role/"+name, "{kind: User, name: hunter1}")
	}
	quoted := func(password string) string {
		return docs(doc("v1", "Secret", "s", "stringData: {p: "+password+"}"),
			configMap(longFile("line 5.", strings.Repeat("x", 152)+" "+password, "line 6.", password+password[6:])))
	}
	// masks is given to the old configuration, to the new one, and to both. The rest of a report must survive it.
	for _, c := range []struct{ name, before, after, masks, want string }{
		{"a variable", oldEnv, newEnv, token, "env[name=A]: removed"},
		{"a variable that comes", env("{name: A}"), env("{name: TOKEN, value: hunter2}, {name: A}"), token,
			`env[name=TOKEN]: added ({"value":"(sensitive)"})`},
		{"a variable that is renamed", oldEnv, env("{name: OTHER, value: hunter1}"), token, "env[name=OTHER]: added"},
		{"long text", oldFile, newFile, "data.file", ""},
		{"long text that grows", configMap("hunter1"), newFile, "data.*", ""},
		{"a Secret that long text quotes", quoted("hunter1"), quoted("hunter2"), "data.p", "+ (sensitive)2"},
		{"a Secret's long text", strings.Replace(oldFile, "ConfigMap, metadata: {name: conf}, data", secretHead, 1),
			strings.Replace(newFile, "ConfigMap, metadata: {name: conf}, data", secretHead, 1), "type", ""},
		{"a default", withDefault("hunter1"), withDefault("hunter2"),
			"spec.versions[*].schema.openAPIV3Schema.properties.spec.default", "minimum 1 -> 2"},
		{"a subject", users("b"), strings.Replace(users("b"), "hunter1", "hunter2", 1), "subjects[*].name",
			"as they have masked values\n  RoleBinding"},
	} {
		for _, side := range []string{"old", "new", "both"} {
			t.Run(c.name+"/"+side, func(t *testing.T) {
				before, after := config(c.before), config(c.after)
				if side != "new" {
					before.Sensitive = fields(t, c.masks)
				}
				if side != "old" {
					after.Sensitive = fields(t, c.masks)
				}
				got := everything(planned(t, applied(t, before), after))
				if strings.Contains(got, "hunt") || !strings.Contains(got, c.want) || (c.want == "" && got != "") {
					t.Errorf("want no secret, and %q, in:\n%s", c.want, got)
				}
			})
		}
	}

	t.Run("a binding that is renamed", func(t *testing.T) {
		before := config(users("old"))
		before.Sensitive = fields(t, "subjects[*].name")
		got := everything(planned(t, applied(t, before), config(users("new"))))
		if !strings.HasPrefix(got, "User (sensitive)") || strings.Contains(got, "hunt") {
			t.Errorf("want a masked user in:\n%s", got)
		}
	})
}

func TestLongTextKeepsNoPartOfASecret(t *testing.T) {
	secret := func(name, value string) string { return doc("v1", "Secret", name, "stringData: {p: "+value+"}") }
	secrets := docs(secret("user", "admin"), secret("password", "admin-hunter"))
	before := config(secrets, configMap(longFile()))
	after := config(secrets, configMap(longFile("line 5.", "a=admin-hunter")))
	before.Ignored, after.Ignored = fields(t, "data.p"), fields(t, "data.p")
	if got := everything(planned(t, applied(t, before), after)); !strings.Contains(got, "+ a=(sensitive)\n") {
		t.Errorf("want the whole password redacted in:\n%s", got)
	}
}

const secretHead = "Secret, metadata: {name: conf}, stringData"

// release changes something for each of the four reports.
func release(n int) string {
	return docs(crd(version("v1", stored, fmt.Sprint("minimum: ", n))), locally("r", rule("get", fmt.Sprint("r", n))),
		env(fmt.Sprintf("{name: V%d}", n)), configMap(longFile("line 5.", fmt.Sprint("release ", n))))
}

func TestWriteOnlyObjectsAreNotDescribed(t *testing.T) {
	for _, side := range []string{"old", "new", "both"} {
		before, after := config(release(1)), config(release(2))
		if side != "new" {
			before.Body, before.WriteOnlyBody, before.WriteOnlyVersion = nil, before.Body, new("1")
		}
		if side != "old" {
			after.Body, after.WriteOnlyBody, after.WriteOnlyVersion = nil, after.Body, new("2")
		}
		expect(t, everything(planned(t, applied(t, before), after)), "")
	}
}

func TestIgnoredFieldsAreNotReported(t *testing.T) {
	ignored := fields(t, "spec.versions[*].schema", "rules", "spec.template.spec.containers[*].env", "data.file")
	for _, side := range []string{"old", "new", "both"} {
		before, after := config(release(1)), config(release(2))
		if side != "new" {
			before.Ignored = ignored
		}
		if side != "old" {
			after.Ignored = ignored
		}
		expect(t, everything(planned(t, applied(t, before), after)), "")
	}
}

func TestReleasedObjectsGoOnGranting(t *testing.T) {
	after := config()
	after.Keep = patterns(t, "*")
	expect(t, everything(planned(t, applied(t, config(release(1))), after)), "")
}

func TestShowFullChangesNoReport(t *testing.T) {
	before, after := config(release(1)), config(release(2))
	want := everything(planned(t, applied(t, before), after))
	before.ShowFull = patterns(t, "*")
	expect(t, everything(planned(t, applied(t, before), after)), want)
	expect(t, everything(planned(t, applied(t, before), config(release(1)))), "")
}

func TestRetryWithoutAClusterSaysWhatItCannotCompare(t *testing.T) {
	failed := applied(t, config(release(1))).Unapplied(config(release(2)))
	expect(t, everything(planned(t, failed, config(release(2)))), `
		ws.x.io
		! the schema cannot be compared, as only a digest is known of what the cluster has
		ServiceAccount ns/app
		  gains get on r2 (in ns)
		  loses get on r1 (in ns)
		Deployment.apps/web
		  containers[name=app].env[name=V1]: removed
		  containers[name=app].env[name=V2]: added
		ConfigMap/conf: data.file
		  cannot be compared, as only a digest is known of what the cluster has`)
	// Back to the release that the cluster still has.
	expect(t, everything(planned(t, failed, config(release(1)))), "")
}

func TestOnlyAnUpdateIsReviewed(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*plan.Plan)
		want bool
	}{
		"update":        {func(*plan.Plan) {}, true},
		"first install": {func(s *plan.Plan) { s.Run.Prior = plan.State{} }, false},
		"new cluster":   {func(s *plan.Plan) { s.Emptied = true }, false},
		"failed create": {func(s *plan.Plan) { s.Run.Prior.Inventory.CreateFailed = true }, false},
		"import":        {func(s *plan.Plan) { s.Run.Prior.Inventory.Entries[0].Imported = true }, false},
	} {
		p := planned(t, applied(t, config()), config(release(1)))
		c.edit(p)
		if IsUpdate(p) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestRenamedObjectStaysMaskedWhileTheOldOneWaitsForItsPrune(t *testing.T) {
	named := func(name string) string { return doc("v1", "ConfigMap", name, "data: {k: hunter1}") }
	before := config(named("old"))
	before.Sensitive = fields(t, "data.k")
	p := planned(t, applied(t, before), config(named("new")))
	p.Removed[0].Action = plan.Leave
	if got := fmt.Sprint(Objects(p, nil)); strings.Contains(got, "hunt") || !strings.Contains(got, "new") {
		t.Errorf("want the new object with no secret in:\n%s", got)
	}
}
