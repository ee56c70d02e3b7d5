package e2e

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"testing"
	"time"

	"k8s.io/client-go/tools/metrics"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
)

// Nothing outside the provider can make it panic, so these tests run its engine in this process. client-go reports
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

// applyInProcess plans and applies a body, with a panic at each request that matches an expression.
func (s *scene) applyInProcess(prior *bundle.State, body, panicAt string) (state *bundle.State, err error) {
	settings := kube.Settings{ConfigPaths: []string{s.cluster.Kubeconfig}}
	e := &bundle.Resources{Cluster: kube.New(settings, 4, "test"), Progress: func(context.Context, string) {}}
	everything, err := ident.ParsePattern("*")
	must(s.t, err)
	// validate = false and force_destroy are the settings that ignore the most errors.
	config := input.Config{
		Source: input.Source{Body: new(s.expand(body)), Namespace: s.name},
		Name:   s.name, FieldManager: "kubeyaml", Wait: true, ForceDestroy: true, Recreate: ident.Patterns{everything},
		Timeouts: input.Timeouts{Create: time.Minute, Update: time.Minute},
	}
	ctx := context.WithValue(s.t.Context(), panicKey{}, regexp.MustCompile(panicAt))
	err = parallel.Recover(func() error { // as every RPC handler does
		var warnings report.Warnings
		proposal := bundle.Proposal{Config: config, Prior: prior, SourceKnown: true, Known: true}
		plan, err := e.Plan(ctx, proposal, &warnings)
		switch {
		case err != nil:
		case prior == nil:
			state, err = e.Create(ctx, config, plan, &warnings)
		default:
			state, err = e.Update(ctx, config, *prior, plan, &warnings)
		}
		return err
	})
	return state, err
}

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
			prior, err := s.applyInProcess(nil, docs(namespace("SCENE-own"), configMap("conf", "1")), "^$")
			must(t, err)
			body := docs(configMap("conf", "2"), configMap("new", "1"), secret("login", "x"), deployment("web", "web"))
			state, err := s.applyInProcess(prior, body, c.panicAt)
			output{s, fmt.Sprint(err)}.says("internal error, please report it: boom")
			s.equal("whether there is a new state", state != nil, c.writes)
			if !c.writes {
				s.absent("cm/new")
				return
			}
			s.exist("cm/new", "secret/login")
			output{s, fmt.Sprint(state.Inventory.Entries)}.says("ConfigMap/new", "Secret/login", "Namespace/SCENE-own")
			s.equal("whether it is complete", state.Complete, false)
		})
	}
}
