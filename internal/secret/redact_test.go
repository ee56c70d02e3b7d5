package secret

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	const escaped = `a<b>&"é/'\`
	for _, c := range []struct{ value, message, want string }{
		{"ab", "map[k:ab] [ab ab] {ab} `ab` <ab>", "map[k:X] [X X] {X} `X` <X>"},
		{"ab", `{\"k\":\"ab\"} line\nab`, `{\"k\":\"X\"} line\nX`},
		{"ab", "about a cab, spec.ab and ab-1 is ab.", "about a cab, spec.ab and ab-1 is X."},
		{"0", "env[0] of v1.0 is 0, or [0]", "env[0] of v1.0 is X, or [X]"},
		{"true", "true or not", "X or not"},
		{escaped, `"a\u003cb\u003e\u0026\"é/'\\"`, `"X"`},
		{escaped, `"a<b>&\"\u00e9/'\\"`, `"X"`},
		{escaped, `"a<b>&\"\u00e9\/'\\"`, `"X"`},
		{escaped, `"\"a\\u003cb\\u003e\\u0026\\\"é/'\\\\\""`, `"\"X\""`},
		{escaped, `'a<b>&"é/''\'`, `'X'`},
		{"p@ss word", "?p=p%40ss+word and cEBzcyB3b3Jk", "?p=X and X"},
		{"sensitive", "(sensitive) sensitive", "X X"},
	} {
		want := strings.ReplaceAll(c.want, "X", redacted)
		if got := Redact(c.message, []string{c.value}); got != want {
			t.Errorf("%s without %s is %s", c.message, c.value, got)
		}
	}
}
