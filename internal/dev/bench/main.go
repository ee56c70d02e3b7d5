// Command bench times whole commands of kubeyaml, kubectl and two other
// providers, each run on a fresh loopback API server, and prints Markdown tables.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

type bench struct {
	runs, peerRuns int
	limit          time.Duration
	only           *regexp.Regexp
	providerDir    string
}

func main() {
	var b bench
	flag.IntVar(&b.runs, "runs", 5, "runs of kubeyaml and kubectl; the median is reported")
	flag.IntVar(&b.peerRuns, "peer-runs", 3, "runs of the other providers")
	flag.DurationVar(&b.limit, "limit", 150*time.Second, "when to give up on a command")
	only := flag.String("only", "", `a regular expression that picks among "workload/runner"`)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if b.only, err = regexp.Compile(*only); err == nil {
		err = b.run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b bench) run(ctx context.Context) (err error) {
	if b.providerDir, err = os.MkdirTemp("", "kubeyaml-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.providerDir) }()
	if err := tfrun.BuildProvider(ctx, b.providerDir); err != nil {
		return err
	}
	all, err := workloads()
	if err != nil {
		return err
	}

	fmt.Println("| Workload | Runner | Runs | Command | Seconds | Provider MB | Requests | Lines | State / body |")
	fmt.Println("|---|---|--:|---|--:|--:|--:|--:|--:|")
	for _, w := range all {
		// Runners take turns, so that a slow spell of the machine falls on all of them.
		samples := map[string][][]sample{}
		for round := range max(b.runs, b.peerRuns) {
			for _, r := range w.runners {
				earlier := samples[r.name]
				gaveUp := len(earlier) > 0 && slices.ContainsFunc(earlier[0], func(s sample) bool { return s.timedOut })
				rounds := b.runs
				if r.peer {
					rounds = b.peerRuns
				}
				if gaveUp || round >= rounds || !b.only.MatchString(w.name+"/"+r.name) {
					continue
				}
				measured, err := b.once(ctx, w, r)
				if err != nil {
					return fmt.Errorf("%s/%s: %w", w.name, r.name, err)
				}
				samples[r.name] = append(earlier, measured)
			}
		}
		for _, r := range w.runners {
			b.print(w, r, samples[r.name])
		}
	}
	return nil
}

func (b bench) once(ctx context.Context, w workload, r runner) ([]sample, error) {
	cluster, err := testcluster.Start(ctx, testcluster.APIOnly)
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	dir, err := os.MkdirTemp(b.providerDir, "run-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	t := &trial{bench: b, ctx: ctx, cluster: cluster, workload: w}
	if t.Workspace, err = tfrun.New(cmp.Or(os.Getenv("CLI"), "terraform"), b.providerDir, dir); err != nil {
		return nil, err
	}
	t.Env = append(t.Env, "KUBE_CONFIG_PATH="+cluster.Kubeconfig)
	if err := r.run(t); err != nil && !errors.Is(err, errTimedOut) {
		return nil, err
	}
	return t.samples, nil
}

func (b bench) print(w workload, r runner, runs [][]sample) {
	for i := 0; len(runs) > 0 && i < len(runs[0]); i++ {
		median := func(format string, of func(sample) float64) string {
			var values []float64
			for _, run := range runs {
				values = append(values, of(run[min(i, len(run)-1)]))
			}
			if slices.Sort(values); values[len(values)/2] == 0 {
				return ""
			}
			return fmt.Sprintf(format, values[len(values)/2])
		}
		seconds := median("%.2f", func(s sample) float64 { return s.took.Seconds() })
		if runs[0][i].timedOut {
			seconds = fmt.Sprintf("over %.0f", b.limit.Seconds())
		}
		fmt.Printf("| %s | %s | %d | %s | %s | %s | %s | %s | %s |\n",
			w.name, r.name, len(runs), runs[0][i].command, seconds,
			median("%.0f", func(s sample) float64 { return float64(s.memory) / 1e6 }),
			median("%.0f", func(s sample) float64 { return float64(s.requests) }),
			median("%.0f", func(s sample) float64 { return float64(s.lines) }),
			median("%.2f", func(s sample) float64 { return float64(s.stateBytes) / float64(len(w.body)) }))
	}
}
