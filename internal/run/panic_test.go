package run_test

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"testing"
	"time"

	"k8s.io/client-go/tools/metrics"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// Nothing outside the provider can make it panic, so these tests plant a panic in client-go. That reports
// each request to its metrics from the goroutine that sent it, which is where a bug in a worker would strike.

type panicKey struct{}

type panickingMetric struct{}

func (panickingMetric) Observe(ctx context.Context, method string, address url.URL, _ time.Duration) {
	at, isSet := ctx.Value(panicKey{}).(*regexp.Regexp)
	if isSet && at.MatchString(method+" "+address.RequestURI()) {
		panic("boom")
	}
}

func init() { metrics.RequestLatency = panickingMetric{} }

func TestPanicInAnyWorkerIsAnErrorAndLosesNoRecord(t *testing.T) {
	t.Parallel()
	for worker, c := range map[string]struct {
		panicAt string
		writes  bool
	}{
		"discovery": {"GET /apis/apps/v1$", false},
		"dry run":   {"PATCH .*dryRun", false},
		"guard":     {"GET .*/statefulsets", false},
		"write":     {`PATCH .*/secrets/[^?]*\?field`, true},
		"wait":      {"GET .*/deployments.*fieldSelector", true},
		"delete":    {"DELETE ", true},
	} {
		t.Run(worker, func(t *testing.T) {
			s := newScene(t)
			prior, err := s.applyInProcess(nil, Docs(Namespace("SCENE-own"), ConfigMap("conf", "1")), "^$")
			Must(t, err)
			body := Docs(ConfigMap("conf", "2"), ConfigMap("new", "1"), Secret("login", "x"), Deployment("web", "web"))
			state, err := s.applyInProcess(prior, body, c.panicAt)
			s.Output(fmt.Sprint(err)).Says("internal error, please report it: boom")
			s.Equal("whether there is a new state", state != nil, c.writes)
			if !c.writes {
				s.Absent("cm/new")
				return
			}
			s.Exist("cm/new", "secret/login")
			s.Output(fmt.Sprint(state.Inventory.Entries)).Says("ConfigMap/new", "Secret/login", "Namespace/SCENE-own")
			s.Equal("whether it is complete", state.Complete, false)
		})
	}
}

func TestPanicInTheRetryOfACreateLosesNoRecord(t *testing.T) {
	s := newScene(t)
	failed, err := s.applyInProcess(nil, ConfigMap("conf", "1"), "^$")
	Must(t, err)

	state, err := s.retryInProcess(*failed, "GET .*configmaps")
	s.Output(fmt.Sprint(err)).Says("internal error, please report it: boom")
	if state == nil {
		t.Fatal("the retry saved no state")
	}
	s.Equal("the id", state.ID, failed.ID)
	s.Output(fmt.Sprint(state.Inventory.Entries)).Says("ConfigMap/conf")
}
