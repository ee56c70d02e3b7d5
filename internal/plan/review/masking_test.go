package review

import (
	"strings"
	"testing"
)

func TestReportsMaskCredentials(t *testing.T) {
	login := doc("v1", "Secret", "login", "stringData: {k: canary-copy}")
	file := func(replacements ...string) string { return configMap(longFile(replacements...)) }
	env := func(entries string) string { return pod("containers: [{name: app, env: [" + entries + "]}]") }
	for want, c := range map[string]struct{ before, after string }{
		"  password: (sensitive)\n  - line 6.\n  + six": {
			file("line 5.", "password: canary1"), file("line 5.", "password: canary2", "line 6.", "six"),
		},
		"  use (sensitive)\n  - line 6.\n  + six": {
			docs(file("line 5.", "use canary-copy"), login), file("line 5.", "use canary-copy", "line 6.", "six"),
		},
		`added ({"value":"db://a:(sensitive)@db"})`: {
			env("{name: A, value: a}"), env("{name: URL, value: 'db://a:canary@db'}, {name: A, value: a}"),
		},
		`env[name=B]: added ({"value":"(sensitive)"})`: {
			docs(env("{name: A, value: canary-copy}"), login), env("{name: B, value: canary-copy}"),
		},
	} {
		got := everything(planned(t, applied(t, config(c.before)), config(c.after)))
		if !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("got:\n%s\nwant in it:\n%s", got, want)
		}
	}
}
