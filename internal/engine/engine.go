// Package engine plans, applies, reads, deletes and imports bundles. Each verb observes the cluster, asks package
// change what to do, and reports or executes that. It works on plain Go values and knows nothing of Terraform.
package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Engine serves all the resources of one provider configuration, for one phase of one command.
type Engine struct {
	// Cluster is nil while the provider's configuration is unknown.
	Cluster *kube.Client
	// Progress receives news of long operations.
	Progress func(ctx context.Context, message string)

	resumes    resumes
	footprints footprints
	patches    patchRuns
	// shown holds the warnings that a plan has given, which its apply need not repeat.
	shown sync.Map // of shownWarning
	// searches holds what the plan of a destroy has found by a bundle's id, for the destroy that follows it.
	searches sync.Map // of []api.Observation, by id

	// refreshes and destroys let bundles that run side by side share their lists.
	refreshes, destroys kube.Gathering
	hasRefreshed        atomic.Bool
}

// State is a bundle as Terraform stores it.
type State = change.State

type shownWarning struct{ bundle, text string }

func newID() string { return strings.ToLower(rand.Text()) }

func (e *Engine) progressf(ctx context.Context, policy change.Policy, format string, args ...any) {
	e.Progress(ctx, policy.Config.Name+": "+fmt.Sprintf(format, args...))
}

// within bounds an operation, and retries its passing faults for that long.
func within(ctx context.Context, operation string, timeout time.Duration) (context.Context, context.CancelFunc) {
	cause := fmt.Errorf("timed out after %s (timeouts.%s)", timeout, operation)
	return context.WithTimeoutCause(kube.Persistently(ctx), timeout, cause)
}

// ssaObject prepares a declared object to be applied at ref.
func (e *Engine) ssaObject(policy change.Policy, c change.Change, ref api.Ref) ssa.Object {
	object := ssa.Object{
		Cluster: e.Cluster,
		Ref:     ref,
		Live:    c.Live.Meta,
		Content: c.Desired.Content,
		Marks:   ssa.Marks{Owner: policy.Owner(), Masked: c.Desired.Masked, Restart: c.RestartID()},
		View:    c.Desired.View,
		Ignored: c.Desired.Ignored,
		Remove:  policy.FieldsToTake(c),
		Leave:   c.FieldsToLeave(),
		Force:   policy.Config.ForceConflicts,
		Managers: ssa.Managers{
			Name:     policy.Config.FieldManager,
			Previous: policy.Prior.Config.FieldManager,
			TakeOver: c.Ownership == change.Imported || c.Ownership == change.Adoptable,
		},
	}
	if c.Recorded != nil {
		object.Managers.Installer = c.Recorded.FormerManager
	}
	if c.DefinedBy != nil && c.DefinedBy.Key.GroupKind() == kinds.CRD {
		object.CRD = c.DefinedBy.Content
	}
	return object
}
