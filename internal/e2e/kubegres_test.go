package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// kubegres stands in for the operator, for the database "orders". Like the real one it reports no conditions and no
// generation, and makes and updates one StatefulSet of one Pod after another.
type kubegres struct {
	*scene
	namespace string
	// givesUp makes the current step time out.
	givesUp atomic.Bool

	step      int       // the replica that it is at work on, or 0
	image     string    // what that step is to roll out
	idleUntil time.Time // it does nothing before this
}

// kubegresPause is how long the stand-in looks finished, with all its StatefulSets ready and no operation, before it
// turns to the last replica. It is longer than the provider takes to confirm that something is ready.
const kubegresPause = 5 * time.Second

func databasePath(namespace string) string {
	return "/apis/kubegres.reactive-tech.io/v1/namespaces/" + namespace + "/kubegres/orders"
}

func (s *scene) runKubegres(namespace string) *kubegres {
	k := &kubegres{scene: s, namespace: namespace}
	var running sync.WaitGroup
	s.T.Cleanup(running.Wait)
	running.Go(func() {
		for ctx := s.T.Context(); ctx.Err() == nil; <-time.After(200 * time.Millisecond) {
			if database := k.send(ctx, http.MethodGet, databasePath(namespace), ""); database != nil {
				k.reconcile(ctx, database)
			}
		}
	})
	return k
}

// send returns nil after any error. The next round tries again.
func (k *kubegres) send(ctx context.Context, method, reference, body string) (answer map[string]any) {
	if text, err := k.Cluster.Do(ctx, method, k.Path(reference), body); err == nil {
		_ = kjson.Unmarshal(text, &answer)
	}
	return answer
}

func (k *kubegres) replica(i int) string { return fmt.Sprintf("sts/%s/orders-%d", k.namespace, i) }

func (k *kubegres) report(ctx context.Context, operation string) (done bool) {
	return k.send(ctx, http.MethodPatch, databasePath(k.namespace)+"/status", `{"status": `+operation+`}`) != nil
}

func (k *kubegres) reconcile(ctx context.Context, database map[string]any) {
	image, replicas := fieldpath.Text(database, "spec", "image"), int(At(database, "spec.replicas").(int64))
	if k.step > 0 && image != k.image { // it is slow to notice a remedy, so the timeout stays in its status
		k.step, k.idleUntil = 0, time.Now().Add(kubegresPause)
	}
	if k.step > 0 {
		k.finishStep(ctx, replicas)
		return
	}
	for i := 1; i <= replicas && time.Now().After(k.idleUntil); i++ {
		if set := k.send(ctx, http.MethodGet, k.replica(i), ""); At(set, firstImage) != image {
			k.startStep(ctx, database, i, set != nil)
			return
		}
	}
}

const firstImage = "spec.template.spec.containers[0].image"

func (k *kubegres) startStep(ctx context.Context, database map[string]any, i int, exists bool) {
	image := fieldpath.Text(database, "spec", "image")
	set := fmt.Sprintf(`{"metadata": {"name": "orders-%d", "ownerReferences": [
		{"apiVersion": "kubegres.reactive-tech.io/v1", "kind": "Kubegres", "name": "orders", "uid": %q}]},
		"spec": {"selector": {"matchLabels": {"index": "%[1]d"}}, "template": {
		"metadata": {"labels": {"index": "%[1]d"}}, "spec": {"containers": [{"name": "db", "image": %[3]q}]}}}}`,
		i, At(database, "metadata.uid"), image)
	method, reference, made := http.MethodPatch, k.replica(i), ""
	if !exists {
		method, reference, made = http.MethodPost, "sts/"+k.namespace+"/", fmt.Sprintf(`"enforcedReplicas": %d, `, i)
	}
	if k.send(ctx, method, reference, set) != nil {
		k.step, k.image = i, image
		k.report(ctx, `{`+made+`"blockingOperation": {"operationId": "Enforcing", "hasTimedOut": null}}`)
	}
}

func (k *kubegres) finishStep(ctx context.Context, replicas int) {
	podReference := fmt.Sprintf("pod/%s/orders-%d-0", k.namespace, k.step)
	pod := k.send(ctx, http.MethodGet, podReference, "")
	isReady := At(pod, "status.conditions[type=Ready].status") == "True"
	switch isCurrent := At(pod, "spec.containers[0].image") == k.image; {
	case isReady && isCurrent:
		if k.report(ctx, `{"blockingOperation": {"operationId": null}}`) {
			if k.step == replicas-1 {
				k.idleUntil = time.Now().Add(kubegresPause)
			}
			k.step = 0
		}
	case pod != nil && !isReady && !isCurrent: // a StatefulSet never replaces a Pod that is stuck
		k.send(ctx, http.MethodDelete, podReference, "")
	case k.givesUp.Load():
		k.report(ctx, `{"blockingOperation": {"hasTimedOut": true}}`)
	}
}

// expectDatabase looks at the last replica first, which is the one that an apply that returned early would lack.
func (s *scene) expectDatabase(namespace string, replicas int, image string) {
	s.T.Helper()
	for i := replicas; i > 0; i-- {
		pod := fmt.Sprintf("pod/%s/orders-%d-0", namespace, i)
		s.Expect(pod, "spec.containers[0].image", image)
		s.Expect(pod, "status.conditions[type=Ready].status", "True")
	}
	s.Expect(databasePath(namespace), "status.blockingOperation.operationId", nil)
}

// TestExamples has the create and the change of image that go well.
func TestKubegresWithAStuckReplicaAndATimedOutStep(t *testing.T) {
	s := newScene(t)
	s.Create("crd", ReadFile(t, "testdata", "kubegres-stand-in.yaml"))
	crd := s.Path("crd/kubegres.kubegres.reactive-tech.io")
	t.Cleanup(func() { _, _ = s.Cluster.Do(context.Background(), http.MethodDelete, crd, "") })
	s.Await("/apis/kubegres.reactive-tech.io/v1")
	operator := s.runKubegres(s.Name)
	declare := func(image, timeout string, arguments ...string) {
		s.Bundle(Doc("kubegres.reactive-tech.io/v1", "Kubegres", "orders", "spec: {replicas: 2, image: "+image+"}"),
			append(arguments, Timeouts(timeout))...)
	}
	const databases = `{apiGroups: [kubegres.reactive-tech.io], resources: [kubegres], verbs: ["*"]}`
	s.ActAs(false, "["+databases+"]")
	declare("postgres", "2m", HCL("wait_for", `target = "Kubegres/*"`))
	s.Fails("apply").Says("only its StatefulSet.apps objects tell whether it runs", "grant list").
		Lacks("raise timeouts")
	s.ActAs(false, "["+databases+", {apiGroups: [apps], resources: [statefulsets], verbs: [list]}]")
	declare("postgres", "2m")
	s.Apply()
	s.expectDatabase(s.Name, 2, "postgres")

	s.Connect(s.Cluster.Host, s.Cluster.Token)
	declare("missing", "10s")
	s.Fails("apply").Says(`stuck for 2s, a fifth of the timeout: its operator is in the step "Enforcing"`,
		"StatefulSet/orders-1 is not ready", "Pod orders-1-0: container db: ImagePullBackOff", "raise timeouts")

	operator.givesUp.Store(true)
	declare("missing", "2m")
	s.Fails("apply").Says(`failed: its operator has timed out in the step "Enforcing"`, "ImagePullBackOff").
		Lacks("raise timeouts")

	t.Log("the remedy does not fail on the timeout that is still in the status")
	operator.givesUp.Store(false)
	declare("mended", "2m")
	s.Apply()
	s.expectDatabase(s.Name, 2, "mended")
}
