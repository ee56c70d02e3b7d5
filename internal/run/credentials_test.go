package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func withPassword(name, password string) string {
	return Doc("v1", "ConfigMap", name, "data: {url: 'db://app:"+password+"@db', token: "+password+"}")
}

func TestCredentialsAreMaskedInTakeoversDriftAndErrors(t *testing.T) {
	s := newScene(t)
	s.Create("cm", withPassword("conf", "canary-0"))
	s.Bundle(withPassword("conf", "canary-1"), AdoptAlways)
	s.Apply().Says("db://app:(sensitive value 1, changed in the cluster)@db").Lacks("canary")
	s.Settled()

	s.Patch("cm/conf", `{"data": {"token": "canary-2"}}`)
	s.Apply().Lacks("canary")
	s.Expect("cm/conf", "data.token", "canary-1")
	s.Settled()

	s.Bundle(Doc("v1", "ConfigMap", "conf, labels: {token: canary 3}", ""))
	s.Fails("plan").Says("Invalid value").Lacks("canary")
}

func TestPatchMasksEarlierCredentials(t *testing.T) {
	s := newScene(t)
	s.Create("cm", withPassword("theirs", "canary-0"))
	s.DeclarePatch("p", withPassword("theirs", "canary-1"), `show_full = ["ConfigMap/theirs"]`)
	s.Plan().Says("db://app:canary-0@db")
	s.DeclarePatch("p", withPassword("theirs", "canary-1"))
	s.Apply().Says(`data.url: "db://app:(sensitive value)@db"`, "data.token: (sensitive value)").Lacks("canary")
	s.Settled()
	s.Destroy().Lacks("canary")
	s.Expect("cm/theirs", "data.token", "canary-0")
}
