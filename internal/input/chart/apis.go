package chart

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/rendering"
)

// Recheck reports whether a chart's output is changed by the APIs that have come or gone since its Earlier rendering.
// It also returns the present answers, since a new one may have led the chart to test for more.
func Recheck(ctx context.Context, request Request) (answers map[string]bool, differs bool, err error) {
	r := newRenderer(ctx, request)
	if err := r.open(&rendering.Content{}); err != nil {
		return nil, false, r.failure(err)
	}
	now, err := r.runDespiteNewAPIs()
	if err != nil {
		return nil, false, r.failure(err)
	}
	answers = request.Cluster.Serves(maps.Keys(r.answersAboutAPIs(now))) // the run may have hidden some

	served := sets.New(r.Cluster.APIs...)
	for api, wasServed := range r.Earlier.APIs {
		served.Delete(api)
		if wasServed {
			served.Insert(api)
		}
	}
	r.Cluster.APIs = sets.List(served)
	before, err := run{renderer: r, view: now.view, replay: now.calls}.execute(now)
	return answers, err != nil || !maps.Equal(before.texts, now.texts), nil
}

// Serves returns whether the cluster has each of some APIs.
func (c Cluster) Serves(apis iter.Seq[string]) map[string]bool {
	answers := map[string]bool{}
	for api := range apis {
		answers[api] = slices.Contains(c.APIs, api)
	}
	return answers
}

// runDespiteNewAPIs hides from an unedited chart each new API that would cost it an object. A chart may install a CRD
// or an operator only where its API is missing, and would otherwise remove and install that by turns.
// It leaves the renderer's Cluster without those APIs, so that all later runs see the same.
func (r *renderer) runDespiteNewAPIs() (*output, error) {
	out, err := r.runKeepingOwnObjects()
	if err != nil || !r.IsUnedited || r.dropped(out).Len() == 0 {
		return out, err
	}
	served, newAPIs := r.Cluster.APIs, r.newAPIs()
	r.Cluster.APIs = sets.List(sets.New(served...).Delete(newAPIs...))
	spared, err := r.runKeepingOwnObjects()
	if err != nil || r.dropped(spared).IsSuperset(r.dropped(out)) {
		r.Cluster.APIs = served
		return out, nil
	}
	for _, api := range newAPIs {
		without := r.Cluster.APIs
		r.Cluster.APIs = append(slices.Clip(without), api)
		if with, err := r.runKeepingOwnObjects(); err == nil && r.dropped(spared).IsSuperset(r.dropped(with)) {
			spared = with
		} else {
			r.Cluster.APIs = without
		}
	}
	return spared, nil
}

// dropped returns the objects of the earlier rendering that an output lacks.
func (r *renderer) dropped(out *output) sets.Set[ident.Key] {
	return sets.KeySet(r.stored).Difference(sets.KeySet(out.byKey))
}

// newAPIs returns those of the cluster that the earlier rendering has found missing or has brought itself, sorted.
func (r *renderer) newAPIs() []string {
	documents := slices.Collect(maps.Values(r.stored))
	apis := sets.New[string]()
	for _, api := range r.Cluster.APIs {
		wasServed, wasTested := r.Earlier.APIs[api]
		if (wasTested && !wasServed) || anyBrings(documents, api) {
			apis.Insert(api)
		}
	}
	return sets.List(apis)
}

// answersAboutAPIs returns whether the cluster has each API that a run has tested for. It leaves out those that the
// chart brings itself: a chart that makes a CRD only where there is none would drop it right after its install.
func (r *renderer) answersAboutAPIs(out *output) map[string]bool {
	tested := out.testedAPIs.Clone()
	if r.readsAPIList {
		tested = tested.Union(r.quotedAPIs())
	}
	for api := range tested.Delete(r.crds...).Delete(r.Chart.APIVersions...) {
		isOverridden := r.Chart.APIVersions != nil && !isBuiltIn(api)
		if isOverridden || anyBrings(out.documents, api) {
			tested.Delete(api)
		}
	}
	return r.Cluster.Serves(maps.Keys(tested))
}

func anyBrings(documents []*document, api string) bool {
	return slices.ContainsFunc(documents, func(d *document) bool { return d.brings(api) })
}

// brings reports whether the document is the CRD or the APIService of an API.
func (d *document) brings(api string) bool {
	if d.key.GroupKind() != kinds.APIService {
		return d.key.GroupKind() == kinds.CRD && slices.Contains(APIsOf(d.Object), api)
	}
	served := fieldpath.Text(d.Object, "spec", "group") + "/" + fieldpath.Text(d.Object, "spec", "version")
	return api == served || strings.HasPrefix(api, served+"/")
}

func isBuiltIn(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return group == "v1" || kinds.BuiltIn(group)
}

// mayReadAPIList reports whether a chart may search or print the list of APIs, which does not tell what it looks for.
func mayReadAPIList(files []archive.File, values []string) bool {
	reads := func(text string) bool {
		return strings.Count(text, ".APIVersions") > strings.Count(text, ".APIVersions.Has")
	}
	isReader := func(file archive.File) bool { return !strings.HasSuffix(file.Name, ".md") && reads(file.Text) }
	return slices.ContainsFunc(files, isReader) || slices.ContainsFunc(values, reads)
}

// MayDependOn reports whether the result could be another if the cluster gained or lost an API.
func (r Result) MayDependOn(api string) bool { return r.testedAPIs == nil || r.testedAPIs.Has(api) }
