// Command bench times whole commands of kubeyaml, kubectl and two other providers, each run on a fresh
// loopback API server. It prints three Markdown tables: the targets, their floors, and then every measurement.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

type bench struct {
	runs, slowRuns int
	all            bool
	limit          time.Duration
	only           *regexp.Regexp
	providerDir    string
}

func main() {
	var b bench
	flag.IntVar(&b.runs, "runs", 3, "runs of kubeyaml and kubectl; the median is reported")
	flag.IntVar(&b.slowRuns, "slow-runs", 1, "runs of what takes minutes, and of the other providers")
	flag.BoolVar(&b.all, "all", false, "add what no target needs: more workloads, and the other providers")
	flag.DurationVar(&b.limit, "limit", 200*time.Second, "when to give up on a command")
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
	if err := tfrun.BuildAsProvider(ctx, b.echoDir(), "./internal/dev/bench/echo"); err != nil {
		return err
	}
	all, err := workloads()
	if err != nil {
		return err
	}

	var measured results
	for _, w := range all {
		var more results
		more, err = b.measure(ctx, w)
		if measured = append(measured, more...); err != nil {
			break // what has been measured is printed all the same
		}
	}
	measured.printTargets(os.Stdout)
	fmt.Println()
	measured.printFloors(os.Stdout)
	fmt.Println()
	measured.printAll(os.Stdout)
	return err
}

func (b bench) echoDir() string { return filepath.Join(b.providerDir, "echo") }

// measure has the runners take turns, so that a slow spell of the machine falls on all of them.
func (b bench) measure(ctx context.Context, w workload) (results, error) {
	runners := w.runners
	if b.all {
		runners = slices.Concat(runners, w.extras)
	}
	samples := map[string][][]sample{}
	for round := range max(b.runs, b.slowRuns) {
		for _, r := range runners {
			earlier := samples[r.name]
			gaveUp := len(earlier) > 0 && slices.ContainsFunc(earlier[0], func(s sample) bool { return s.timedOut })
			rounds := b.runs
			if r.slow {
				rounds = b.slowRuns
			}
			if gaveUp || round >= rounds || !b.only.MatchString(w.name+"/"+r.name) {
				continue
			}
			fmt.Fprintf(os.Stderr, "%s/%s: run %d of %d\n", w.name, r.name, round+1, rounds)
			measured, err := b.once(ctx, w, r)
			if err != nil {
				return nil, fmt.Errorf("%s/%s: %w", w.name, r.name, err)
			}
			samples[r.name] = append(earlier, measured)
		}
	}
	var all results
	for _, r := range runners {
		all = append(all, medians(w, r, samples[r.name])...)
	}
	return all, nil
}

func (b bench) once(ctx context.Context, w workload, r runner) ([]sample, error) {
	cluster, err := testcluster.Start(ctx, w.cluster)
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	dir, err := os.MkdirTemp(b.providerDir, "run-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	t := &trial{bench: b, ctx: ctx, cluster: cluster, host: cluster.Host, workload: w}
	if w.roundTrip > 0 {
		proxy, err := delayingProxy(cluster, w.roundTrip)
		if err != nil {
			return nil, err
		}
		defer proxy.Close()
		t.host = proxy.URL
	}
	if t.Workspace, err = tfrun.New(cmp.Or(os.Getenv("CLI"), "terraform"), b.providerDir, dir); err != nil {
		return nil, err
	}
	t.Env = append(t.Env, "KUBE_CONFIG_PATH=kubeconfig")
	if err := t.Write("kubeconfig", cluster.KubeconfigFor(t.host, cluster.Token)); err != nil {
		return nil, err
	}
	if err := r.run(t); err != nil && !errors.Is(err, errTimedOut) {
		return nil, err
	}
	return t.samples, nil
}
