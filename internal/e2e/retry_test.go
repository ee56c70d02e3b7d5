package e2e

import (
	"fmt"
	"io"
	"net/http"
	"syscall"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// Terraform drops a failed create from its state before it plans and creates it again.
func TestInterruptedRetryOfACreateStaysInState(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(ConfigMap("conf", "1"), Service("web", "")))
	p.Inject(When(WriteOf("web"), Broken))
	s.Fails("apply")
	id := s.Attribute("id")
	p.Inject(nil)
	s.Run("plan", "-out=retry")

	p.Inject(When(PathHas("/configmaps"), func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	finish := s.start("retry")
	Eventually(t, "the retry has asked for the ConfigMap", func() bool { return len(p.Seen("/configmaps")) > 0 })
	_, err := finish(syscall.SIGINT)
	s.Equal("whether the retry failed", err != nil, true)
	s.Equal("the id", s.Attribute("id"), id)

	p.Inject(nil)
	s.Destroy()
	s.Absent("cm/conf")
}

func TestRetryUnderCreateBeforeDestroyRecreatesAFailedJob(t *testing.T) {
	s := newScene(t)
	s.Bundle(Job("migrate", "failing"), createBeforeDestroy)
	s.Fails("apply").Says("BackoffLimitExceeded")

	s.Bundle(Job("migrate", "corrected"), `recreate = ["Job/migrate"]`, createBeforeDestroy)
	s.Run("plan", "-out=retry").Lacks("nothing will be deleted").Warning(WillRecreate).Says("Job.batch/SCENE/migrate")
	s.Run("apply", "retry")
	s.Expect("job/migrate", "spec.template.spec.containers[0].image", "corrected")
	s.Expect("job/migrate", IDLabel, s.Attribute("id"))
	s.Settled()
}

func TestChangedJobStillRunsAfterARetryThatGotNoAnswer(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.InstallWidgets()
	s.Bundle(Docs(SelfDeletingHook("hook:1"), Widget("w", "{}")))
	p.Inject(When(WriteOf("w"), Broken))
	s.Fails("apply")
	s.Output(fmt.Sprint(p.Writes())).Says("PATCH hook")
	s.AwaitAbsence("job/hook")

	s.Bundle(Docs(SelfDeletingHook("hook:2"), Widget("w", "{}")))
	p.Inject(nil)
	s.Run("plan", "-out=retry")
	p.Inject(When(PathHas("/"), Broken))
	s.Fails("apply", "retry")

	p.Inject(nil)
	s.Apply("-refresh=false")
	s.Output(fmt.Sprint(p.Writes())).Says("PATCH hook")
	s.Settled()
}
