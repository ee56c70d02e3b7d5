package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// dryRun is a worker's answer about one object.
type dryRun struct {
	result   change.WriteResult
	warnings []*report.Problem
}

var inconclusive = change.WriteResult{Inconclusive: true}

// dryRunAll tries the writes that the apply would make, of the objects that are wanted.
func (e *Engine) dryRunAll(
	ctx context.Context, set change.Set, wanted func(change.Change) bool, warnings *report.Warnings,
) change.Evidence {
	due := change.Where(set.Declared, func(c change.Change) bool {
		isWritten := c.Action.Applies() && !c.Live.Terminating()
		return wanted(c) && (isWritten || c.Action == change.Succeed)
	})
	changing := map[*input.Object]bool{}
	for _, c := range set.Declared {
		changing[c.Desired] = !c.Live.Exists() || c.ContentChanged
	}
	whyNotServed := map[schema.GroupVersionKind]func() *kube.NotServedError{}
	for _, c := range due {
		gvk := declaredKind(c)
		whyNotServed[gvk] = sync.OnceValue(func() *kube.NotServedError { return e.Cluster.WhyNotServed(ctx, gvk) })
	}
	lacksOnlyNamespace := e.probeNewNamespaces(ctx, set, due)

	answers := parallel.Map(e.Cluster.Parallelism(), due, func(c change.Change) dryRun {
		switch {
		case !c.Desired.IsKnown():
			return dryRun{result: inconclusive}
		case c.Action == change.Succeed:
			return dryRun{result: e.compareForSuccession(ctx, set.Policy, c)}
		case c.Live.Presence == api.Unknown:
			return dryRun{result: inconclusive}
		case c.Live.Unconverted != nil:
			return dryRun{inconclusive, []*report.Problem{unchecked.Errorf("%s: %s", c, c.Explain(c.Live.Unconverted))}}
		case changing[c.DefinedBy]: // the cluster cannot judge it yet
			return dryRun{result: checkDefinedVersion(c)}
		case c.Live.Ref.Version != c.Desired.Version:
			return explainUnserved(set, c, whyNotServed[declaredKind(c)]())
		default:
			return e.dryRun(ctx, set, c, lacksOnlyNamespace(c))
		}
	})
	evidence := change.Evidence{Writes: make(map[ident.Key]change.WriteResult, len(due))}
	for i, answer := range answers {
		evidence.Writes[due[i].ID] = answer.result
		warnings.Add(answer.warnings...)
	}
	return evidence
}

func declaredKind(c change.Change) schema.GroupVersionKind {
	return c.Kind().WithVersion(c.Desired.Version)
}

// checkDefinedVersion catches what would otherwise make the apply wait out its timeout.
func checkDefinedVersion(c change.Change) change.WriteResult {
	served := openapi.ServedVersions(c.DefinedBy.Content)
	if c.DefinedBy.Key.GroupKind() != kinds.CRD || slices.Contains(served, c.Desired.Version) {
		return inconclusive
	}
	return change.WriteResult{Rejected: fmt.Errorf("%s does not serve version %s; it serves %s",
		c.DefinedBy, c.Desired.Version, strings.Join(served, " and "))}
}

// explainUnserved tells a mistake from a kind whose CRD the run may still install.
func explainUnserved(set change.Set, c change.Change, why *kube.NotServedError) dryRun {
	if why.Mistaken {
		return dryRun{result: change.WriteResult{Rejected: why}}
	}
	for _, crd := range set.Declared {
		spelled := c.ID
		spelled.Kind = fieldpath.Text(crd.Desired.Content, "spec", "names", "kind")
		if spelled.Kind != c.ID.Kind && strings.EqualFold(spelled.Kind, c.ID.Kind) && crd.Desired.Defines(spelled) {
			err := fmt.Errorf("%s spells the kind %s; letter case matters", crd, spelled.Kind)
			return dryRun{result: change.WriteResult{Rejected: err}}
		}
	}
	return dryRun{inconclusive, []*report.Problem{unserved.Errorf("%s: %w", c, why)}}
}

// probeNewNamespaces returns a test for the objects whose Namespace the bundle has yet to create. The server refuses
// those before it validates them, so they are tried in default. All that their own namespace could add is a lack of
// permission, or a warning about the API version, and one object of a kind finds that out for all the others.
func (e *Engine) probeNewNamespaces(ctx context.Context, set change.Set, due []change.Change) func(change.Change) bool {
	isNew := map[string]bool{}
	for _, c := range set.Declared {
		if c.Kind() == kinds.Namespace {
			isNew[c.ID.Name] = c.Live.Presence == api.Absent
		}
	}
	isTriedInDefault := func(c change.Change) bool {
		return isNew[c.ID.Namespace] && c.Live.Presence == api.Absent && !c.Desired.HasSecrets
	}
	probes := map[schema.GroupVersionKind]func() bool{}
	for _, c := range due {
		if isTriedInDefault(c) && probes[declaredKind(c)] == nil {
			probes[declaredKind(c)] = sync.OnceValue(func() bool {
				result := e.ssaObject(set.Policy, c, c.Live.Ref).DryRun(ctx)
				return api.LacksNamespace(result.Err) && len(result.Warnings) == 0
			})
		}
	}
	return func(c change.Change) bool { return isTriedInDefault(c) && probes[declaredKind(c)]() }
}

func (e *Engine) dryRun(ctx context.Context, set change.Set, c change.Change, lacksOnlyNamespace bool) dryRun {
	object := e.ssaObject(set.Policy, c, c.Live.Ref)
	for _, old := range set.Displaced(c) {
		object.Displaced = append(object.Displaced, old.Held)
	}
	tryInDefault := sync.OnceValue(func() error { return object.DryRunIn(ctx, metav1.NamespaceDefault) })
	if lacksOnlyNamespace && tryInDefault() == nil {
		return dryRun{}
	}
	result := object.DryRun(ctx)
	answer := dryRun{asEvidence(set.Policy, c, result), serverWarnings(c, result)}
	switch err := result.Err; {
	case c.RunsAsHook() && api.LacksPrerequisite(result.CreateErr): // such as a Pod's new ServiceAccount
		answer.result.Rejected = nil
	case err == nil, len(result.Immutable) > 0:
	case api.LacksNamespace(err): // which the server checks first
		// Another namespace may have other webhooks, which have no business with the object's secrets.
		if !c.Desired.HasSecrets && api.IsInvalidField(tryInDefault()) {
			answer.result.Rejected = tryInDefault()
		}
	case api.IsNotAuthorised(err), api.IsWebhookDown(err):
		answer.result.Inconclusive = true
		answer.warnings = append(answer.warnings, unchecked.Errorf("%v", c.Failure(change.Invalid, err)))
	case api.IsStale(err), api.LacksPrerequisite(err):
		answer.result.Inconclusive = true
	default:
		answer.result.Rejected = err
	}
	return answer
}

// asEvidence returns the conflicts and the immutable fields of a write, or of its dry run.
func asEvidence(policy change.Policy, c change.Change, result ssa.Result) change.WriteResult {
	immutable := describeImmutable(policy, c, result.Immutable)
	if immutable != "" && api.IsDenial(result.Err) { // its text was only guessed at, so the user should read it
		immutable += " (" + c.Explain(result.Err) + ")"
	}
	return change.WriteResult{Conflicts: result.Conflicts, Immutable: immutable, Rejected: result.CreateErr}
}

// describeImmutable is more exact than the server, which for a StatefulSet or a Job names only spec or spec.template.
func describeImmutable(policy change.Policy, c change.Change, fields []string) string {
	var changed []string
	if len(fields) > 0 && c.Recorded != nil && policy.Previous[c.Recorded.Key] != nil && !c.Desired.WriteOnly {
		previous, shown := policy.Previous[c.Recorded.Key], policy.Prior.Objects[c.Recorded.Key.String()]
		changed = diff.Changes(shown, c.Desired.View.Show(c.Desired.Content, previous.Content, shown))
	}
	var names []string
	for _, name := range fields {
		var below []string
		for _, line := range changed {
			if path, _, _ := strings.Cut(line, ": "); strings.HasPrefix(path, name+".") {
				below = append(below, path)
			}
		}
		if len(below) > 0 {
			name += " (changed here: " + strings.Join(below, ", ") + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, " and ")
}

func serverWarnings(c change.Change, result ssa.Result) []*report.Problem {
	var warnings []*report.Problem
	for _, text := range result.Warnings {
		warnings = append(warnings, serverWarning.Errorf("%s: %s", c.Name(), c.Redact(text)))
	}
	return warnings
}
