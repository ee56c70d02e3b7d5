package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestRetryOfAFailedCreatePlansToRecreateItsOwnObject(t *testing.T) {
	s := newScene(t)
	s.Bundle(Job("migrate", "failing"))
	s.Fails("apply").Says("BackoffLimitExceeded")

	s.Bundle(Job("migrate", "corrected"), `recreate = ["Job/migrate"]`)
	s.Plan().Says("is tainted").Warning(WillRecreate).Says("Job.batch/SCENE/migrate")
	s.Apply()
	s.Expect("job/migrate", "spec.template.spec.containers[0].image", "corrected")
	s.Expect("job/migrate", "status.succeeded", 1)
	s.Settled()
}
