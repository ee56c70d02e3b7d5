package state

import (
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

func TestHooksOfTheFirstRelease(t *testing.T) {
	const (
		ordinary = "ordinary"
		leftOut  = "left out"
		done     = "done"
		helm     = `"helm.sh/hook":`
		argo     = `"argocd.argoproj.io/hook":`
	)
	job, pod := ident.Key{Group: "batch", Kind: "Job", Name: "a"}, ident.Key{Kind: "Pod", Name: "a"}
	secret := ident.Key{Kind: "Secret", Name: "a"}
	for _, c := range []struct {
		key               ident.Key
		annotations, want string
	}{
		{job, ``, ordinary},
		{job, `"example.com/hook":"test"`, ordinary},
		{job, `"helm.sh/hook-weight":"1"`, ordinary},
		{secret, helm + `"pre-install"`, ordinary},
		{job, helm + `"pre-install"`, done},
		{job, helm + `"pre-delete,post-upgrade"`, done},
		{pod, argo + `"PreSync"`, done},
		{job, helm + `"pre-delete"`, leftOut},
		{pod, helm + `"test"`, leftOut},
		{secret, helm + `"post-rollback"`, leftOut},
		{job, argo + `"Skip",` + helm + `"pre-install"`, leftOut},
		{secret, helm + `"no-such-event"`, leftOut},
		{secret, helm + `"(sensitive value 1)"`, ordinary},
	} {
		apiVersion := map[string]string{"": "v1", "batch": "batch/v1"}[c.key.Group]
		objects := map[string]string{c.key.String(): fmt.Sprintf(
			`{"apiVersion":%q,"kind":%q,"metadata":{"annotations":{%s},"name":"a"},"spec":{"restartPolicy":"Never"}}`,
			apiVersion, c.key.Kind, c.annotations)}
		entries := []inventory.Entry{{Key: c.key, Stamp: "1"}}
		for range 2 { // a state is migrated each time that it is opened
			DropLeftOutHooks(objects)
			entries = MarkCompletedHooks(entries, objects)
			others, dropped := SplitLeftOutHooks(entries, objects)
			got := ordinary
			if len(dropped) == 1 && len(others)+len(objects) == 0 {
				got = leftOut
			} else if entries[0].SelfDeleting {
				got = done
			}
			if got != c.want {
				t.Errorf("%s with {%s} is %s, want %s", c.key, c.annotations, got, c.want)
			}
		}
	}
}

func TestMissingObjectIsNoLeftOutHook(t *testing.T) {
	missing := []inventory.Entry{{Key: ident.Key{Group: "batch", Kind: "Job", Name: "a"}}}
	others, leftOut := SplitLeftOutHooks(MarkCompletedHooks(missing, nil), nil)
	if len(leftOut) > 0 || others[0].SelfDeleting {
		t.Errorf("got %+v, and left out %+v", others, leftOut)
	}
}
