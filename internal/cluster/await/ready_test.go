package await

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// waitForPods returns a wait for Pods that are listed as pending, and that a watch then shows ready one by one.
func waitForPods(t testing.TB, count int) func() {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p%d", "uid": "p%[1]d"}, "status": %s}`
	pods := kube.Pods
	pods.Listable = true
	var batch []plan.Outcome
	var pending, events []string
	for i := range count {
		name := fmt.Sprint("p", i)
		wait := plan.Wait{MustBeReady: true}
		live := pods.In("ns").Named(name).Observed(&api.Meta{ObjectMeta: metav1.ObjectMeta{UID: types.UID(name)}})
		batch = append(batch, plan.Outcome{Op: plan.Op{Wait: wait}, After: live})
		pending = append(pending, fmt.Sprintf(pod, i, "{}"))
		events = append(events, `{"type": "MODIFIED", "object": `+fmt.Sprintf(pod, i, `{"phase": "Succeeded"}`)+"}\n")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			_, _ = fmt.Fprint(w, strings.Join(events, ""))
		} else {
			_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "PodList", "items": [%s]}`, strings.Join(pending, ","))
		}
	}))
	t.Cleanup(server.Close)
	cluster := kube.New(kube.Settings{Host: server.URL, Explicit: true}, 4, "test")
	return func() {
		reports := 0
		failures, _ := Ready(t.Context(), cluster, batch, time.Hour, SilentKinds{}, func(int, string) { reports++ })
		if len(failures) > 0 || reports != count+1 {
			t.Fatalf("%d reports, %d failures", reports, len(failures))
		}
	}
}

// Bytes allocated stand in for time, which a busy machine blurs.
func TestWaitingIsLinear(t *testing.T) {
	allocated := func(count int) uint64 {
		var before, after runtime.MemStats
		wait := waitForPods(t, count)
		runtime.ReadMemStats(&before)
		wait()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(1000), allocated(4000); many > 5*few {
		t.Errorf("1,000 objects take %d bytes, and 4,000 take %d", few, many)
	}
}

func BenchmarkReady(b *testing.B) {
	for _, count := range []int{1000, 2000, 4000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			wait := waitForPods(b, count)
			for b.Loop() {
				wait()
			}
		})
	}
}

func TestVerdictOnOwnedObjectsMustHoldAndBeConfirmed(t *testing.T) {
	failed := ready.Status{Reason: "no", Failed: true}
	for _, verdict := range []ready.Status{{}, failed} {
		p := observed{need: ready.Need{Kinds: kinds.UsuallyOwned, AnyKind: true}}
		check := func(when string, verdict ready.Status, wasFullScan, want bool) {
			p.record(verdict, wasFullScan)
			if isOver(p.status) != want {
				t.Errorf("%s: the status is %+v", when, p.status)
			}
		}
		check("at first", verdict, true, false)
		p.verdictSince = p.verdictSince.Add(-settleTime)
		check("without a full scan", verdict, false, false)
		check("with one", verdict, true, true)
		check("in the next step", ready.Status{Reason: "not yet"}, true, false)
		check("after that step", verdict, true, false)
	}
}
