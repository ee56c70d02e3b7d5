package plan

import (
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

func TestWhatIsShownOfACrash(t *testing.T) {
	const command = "to read the log: kubectl logs -n ns web-0 -c app --previous"
	writeOnly := &input.Object{WriteOnly: true, Content: map[string]any{"data": map[string]any{"k": "canary"}}}
	withheld := func(kind string) *input.Object { return &input.Object{Key: ident.Key{Kind: kind}, WriteOnly: true} }
	for _, c := range []struct {
		what     string
		crash    Crash
		document *input.Object
		want     string
	}{
		{"a log", Crash{Log: "a\r\nb\x1b\n"}, nil, "the end of its log:/  | a/  | b\\x1b"},
		{"no lines", Crash{}, nil, "its log is empty"},
		{
			"many lines", Crash{Log: "a\n" + strings.Repeat("b\n", 20)}, nil,
			"the end of its log:" + strings.Repeat("/  | b", 20),
		},
		{
			"a secret where a line is cut",
			Crash{Log: strings.Repeat("x", 396) + "canary", Secrets: []string{"canary"}}, nil,
			"the end of its log:/  | " + strings.Repeat("x", 396) + "(sen...",
		},
		{
			"no log", Crash{Exit: pods.Exit{Message: "a canary"}, Secrets: []string{"canary"}, NoLog: "Forbidden"}, nil,
			"its termination message:/  | a (sensitive)/its log could not be read: Forbidden/" + command,
		},
		{
			"no Secrets", Crash{Exit: pods.Exit{Message: "canary"}, Log: "canary", NoSecrets: "one has gone"}, nil,
			"its output may hold secrets, and one has gone/" + command,
		},
		{"a write-only value", Crash{Log: "a canary"}, writeOnly, "the end of its log:/  | a (sensitive)"},
		{"a withheld Secret", Crash{Log: "a"}, withheld("Secret"), "the end of its log:/  | a"},
		{
			"a withheld ConfigMap", Crash{Log: "canary"}, withheld("ConfigMap"),
			"its output may hold values of yaml_body_wo, which this apply lacks/" + command,
		},
	} {
		crash := c.crash
		crash.Namespace, crash.Pod, crash.Container = "ns", "web-0", "app"
		crash.Code, crash.Reason, crash.IsPrevious = 3, "Error", true
		var hidden input.Hidden
		hidden.Add(c.document)
		text := Blocker{Reason: "stuck", Crash: &crash}.Describe(strings.ToUpper, func() input.Hidden { return hidden })
		got := strings.ReplaceAll(report.Printable(text), "\n    ", "/")
		if want := "STUCK/container app of Pod web-0 exited with code 3 (Error)/" + c.want; got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.what, got, want)
		}
	}
}

func TestWhatIsSaidOfAPodsDeletion(t *testing.T) {
	for deletion, want := range map[Deletion]string{
		WasDeleted:   "...were deleted: StatefulSet/db: Pod db-0 had an outdated revision and never became ready",
		MayBeDeleted: "...were deleted: ...got no answer",
		NotDeleted:   "...could not be deleted: ...refused: Forbidden",
	} {
		tried := PodDeletion{ident.Key{Kind: "StatefulSet", Name: "db"}, "db-0", deletion, "Forbidden"}
		expect(t, "the warning", withSummaries(Outcome{PodDeletions: []PodDeletion{tried}}.PodWarnings()...), want)
	}
}
