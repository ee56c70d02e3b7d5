package await

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// A custom resource may look ready only because its operator has not got to it. Such an object is in doubt. It is
// looked at again when all else is ready, since the operator may be among the rest: first its operator is given some
// time, and if that brings no sign, the object is judged by what it owns.

const (
	// firstStatusTime is how long an operator has to write an object's first status.
	firstStatusTime = 5 * time.Second
	// reactionTime is how long it has to renew a status that does not say which generation it is about.
	reactionTime = 2 * time.Second
	// eventTime is how long its event may take to arrive, after it has refused an edit.
	eventTime = time.Second
)

// SilentKinds holds the kinds of which no object has got a status in time, so that the later steps of an apply do not
// wait for them again. The waits that share it must not run at the same time.
type SilentKinds map[schema.GroupKind]bool

// forgetIfOperatorMayBeNew is for the targets of a new wait.
func (silent SilentKinds) forgetIfOperatorMayBeNew(targets []*observed) {
	if slices.ContainsFunc(targets, func(s *observed) bool { return kinds.Rolls(s.Ref.GroupKind()) }) {
		clear(silent)
	}
}

// isSilent reports whether the wait has gone on without a status that it had expected.
func (s *observed) isSilent() bool { return s.isJudgedByOwned && s.status.Doubt == ready.NoStatus }

// isInDoubt reports whether there is more to learn about a target that counts as ready.
func (s *observed) isInDoubt() bool {
	switch {
	case s.status.Doubt == ready.NoDoubt, s.mayDependOnOwned() && len(s.need.Kinds) > 0:
		return false
	case s.status.Doubt == ready.OldStatus:
		return !s.hadTime
	default:
		return !s.isJudgedByOwned
	}
}

// reconsider returns the targets that need another look, once their operators have had their time.
func reconsider(
	ctx context.Context, cluster *kube.Client, targets []*observed, silent SilentKinds, progress Progress,
) []*observed {
	doubtful := withoutStatusless(ctx, cluster, where(targets, (*observed).isInDoubt))
	patient := where(doubtful, func(s *observed) bool {
		isKnownSilent := s.status.Doubt == ready.NoStatus && silent[s.Ref.GroupKind()]
		return !s.hadTime && s.status.Doubt != ready.NoSign && !isKnownSilent
	})
	giveTime(ctx, cluster, patient, progress)
	for _, ofKind := range parallel.GroupBy(patient, func(s *observed) schema.GroupKind { return s.Ref.GroupKind() }) {
		silent[ofKind[0].Ref.GroupKind()] = len(where(ofKind, hasNoStatus)) == len(ofKind)
	}
	for _, s := range doubtful {
		s.hadTime = true
		s.isJudgedByOwned = s.isJudgedByOwned || hasNoStatus(s) || s.status.Doubt == ready.NoSign
		if hasNoStatus(s) { // its operator has had longer than a verdict needs to settle
			s.verdictSince = time.Now().Add(-settleTime)
		}
		s.status = ready.Status{Reason: "its operator has not confirmed that it is ready"}
	}
	return doubtful
}

func hasNoStatus(s *observed) bool { return s.status.Doubt == ready.NoStatus }

func where(targets []*observed, isWanted func(*observed) bool) []*observed {
	return slices.DeleteFunc(slices.Clone(targets), func(s *observed) bool { return !isWanted(s) })
}

// withoutStatusless leaves out the targets that have no status and are not going to get one.
func withoutStatusless(ctx context.Context, cluster *kube.Client, targets []*observed) []*observed {
	byKind := parallel.GroupBy(targets, func(s *observed) api.Resource { return s.Ref.Resource })
	return slices.Concat(parallel.Map(cluster.Parallelism(), byKind, func(ofKind []*observed) []*observed {
		if slices.ContainsFunc(ofKind, hasNoStatus) && !expectsStatus(ctx, cluster, ofKind[0]) {
			return slices.DeleteFunc(ofKind, hasNoStatus)
		}
		return ofKind
	})...)
}

// expectsStatus says yes if it cannot find out, which costs no more than a few seconds.
func expectsStatus(ctx context.Context, cluster *kube.Client, s *observed) bool {
	resource := s.Ref.Resource
	if kinds.StaysSilent(resource.GroupKind()) {
		return false
	}
	if crd, _ := cluster.Get(ctx, kube.CRDOf(resource)); crd != nil {
		return openapi.CRDHasStatus(crd, resource.Version)
	}
	published, _ := cluster.Schema(ctx, resource) // the user may not read CRDs, or the API is an aggregated one
	return published.MayHaveStatus()
}

// giveTime returns when the operators have reacted to all the targets, or have had their time. It is one wait, however
// many there are, and never uses up a timeout. An error only ends it early, and is left for the next look to meet.
func giveTime(ctx context.Context, cluster *kube.Client, targets []*observed, progress Progress) {
	if len(targets) == 0 {
		return
	}
	limit := reactionTime
	if slices.ContainsFunc(targets, hasNoStatus) {
		limit = firstStatusTime
	}
	if deadline, hasOne := ctx.Deadline(); hasOne {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	trackProgress(targets, progress)(&observed{status: ready.Status{Reason: "it is in doubt"}})
	groups := parallel.GroupBy(targets, func(s *observed) api.Scope { return s.Ref.Scope })
	parallel.For(len(groups), groups, func(_ int, group []*observed) {
		_ = follow(ctx, cluster, group, func(s *observed) bool {
			doubt := s.status.Doubt
			s.status = s.judge(ready.Surroundings{})
			return s.status.Doubt != doubt
		})
	})
}

// awaitEvents gives an operator that has refused an edit a moment to say why. It sends its events in the background.
func awaitEvents(ctx context.Context, unready []*observed) {
	if slices.ContainsFunc(unready, func(s *observed) bool { return s.status.Refused }) {
		select {
		case <-time.After(eventTime):
		case <-ctx.Done():
		}
	}
}
