package main

import (
	"strings"
	"testing"
	"time"
)

func TestSummaryTellsMetFromMissedAndFromNotMeasured(t *testing.T) {
	run := func(seconds time.Duration, requests int) []sample {
		return []sample{
			{command: firstApply, took: seconds * time.Second, requests: requests},
			{command: emptyPlan, took: time.Second, requests: 8},
		}
	}
	gaveUp := []sample{{command: firstApply, took: 50 * time.Second}, {command: emptyPlan, timedOut: true}}
	w := workload{name: mixed}
	all := append(medians(w, kubeyaml, [][]sample{run(30, 1000), run(4, 1400), run(3, 1301)}),
		medians(w, kubectl, [][]sample{gaveUp})...)

	var summary strings.Builder
	all.printTargets(&summary)
	for _, want := range []string{
		"requests of an empty plan | 22 | 8 |",
		"first apply, plan included | 1300 | **1301**, missed |",
		"Mixed: first apply, to kubectl | 0.1 | 0.08 |",
		"Mixed: empty plan, to kubectl | 0.01 | not measured |",
		"in MB | 335 | not measured |",
	} {
		if !strings.Contains(summary.String(), want) {
			t.Errorf("want %q in:\n%s", want, &summary)
		}
	}
}

func TestFloorIsTheSumOfItsPartsAndNeedsThemAll(t *testing.T) {
	took := func(workload string, by runner, command string, seconds time.Duration) result {
		s := sample{command: command, took: seconds * time.Second}
		return result{workload: workload, runner: by.name, sample: s}
	}
	var table strings.Builder
	results{
		took(monitoringChart, helmRelease, emptyPlan, 10),
		took(monitoringChart, fromChart, emptyPlan, 12),
		took(monitoringChart, fromChart, echoedPlan, 8),
		took(monitoringChart, fromChart, getsOfCRDs, 1),
		took(argoCD, kubectl, emptyPlan, 10),
		took(argoCD, fromSource, echoedPlan, 2),
	}.printFloors(&table)

	const want = "|--:|\n| chart kube-prometheus-stack: empty plan, to helm_release | 0.80 | 0.10 | 0.90 |\n"
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("want only the row %q in:\n%s", want, &table)
	}
}
