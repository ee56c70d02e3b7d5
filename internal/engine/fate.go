package engine

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

const helmPolicy = "helm.sh/resource-policy"

// fates sorts the leftovers.
type fates struct {
	doomed []*item
	spared []spared // to be released
	gone   []*item  // absent, or declared under another name
	lost   []*item  // someone else's now
}

type spared struct {
	*item
	reason string
}

func (r *run) fates() fates {
	// One object can be served under two groups or kinds, and be declared under the other one now.
	declared := map[types.UID]bool{}
	needed := map[ident.Key]*item{}
	need := func(it *item) {
		for _, holder := range holdersOf(it) {
			needed[holder] = it
		}
	}
	for _, it := range r.declared {
		if need(it); it.live != nil {
			declared[it.live.UID] = true
		}
	}

	var f fates
	for _, it := range r.leftovers {
		standing := r.standingOf(it)
		switch reason := r.reasonToSpare(it); {
		case it.unseen == nil && (standing == absent || declared[it.live.UID]):
			f.gone = append(f.gone, it)
		case it.unseen == nil && standing != ours && standing != imported:
			f.lost = append(f.lost, it)
		case reason != "":
			f.spared = append(f.spared, spared{it, reason})
			need(it)
		default:
			f.doomed = append(f.doomed, it)
		}
	}
	f.spare(func(it *item) string {
		if user := needed[it.id]; user != nil {
			return user.name() + " needs it"
		}
		return ""
	})
	return f
}

// spare moves the doomed items that have a reason to stay.
func (f *fates) spare(reasonOf func(*item) string) {
	f.doomed = filter(f.doomed, func(it *item) bool {
		reason := reasonOf(it)
		if reason != "" {
			f.spared = append(f.spared, spared{it, reason})
		}
		return reason == ""
	})
}

func (r *run) reasonToSpare(it *item) string {
	switch {
	case r.spareAll != "":
		return r.spareAll
	case it.entry.Imported && r.standingOf(it) != ours:
		return "it was imported and never applied"
	case it.entry.Keep, r.config.Keep.Matches(r.patternKey(it)):
		return "keep names it"
	case it.live != nil && strings.TrimSpace(it.live.Annotations[helmPolicy]) == "keep":
		return "it has " + helmPolicy + ": keep"
	case it.is(kinds.Namespace) && (it.id.Name == metav1.NamespaceDefault || strings.HasPrefix(it.id.Name, "kube-")):
		return "default and kube-* are never deleted"
	default:
		return ""
	}
}
