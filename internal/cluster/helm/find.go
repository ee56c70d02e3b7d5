package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var (
	noSuchRelease = report.Topic{Summary: "Helm release not found"}
	notDeployed   = report.Topic{
		Summary: "The Helm release is not deployed",
		Advice:  "Finish it with helm upgrade or helm rollback, or export its namespace instead.",
	}
	laterRevision = report.Topic{
		Summary: "The Helm release has a later revision",
		Advice:  "The cluster may hold some of that revision's objects and values. Read the differences in the plan.",
	}
)

// record is the Secret or the ConfigMap in which Helm keeps one revision of a release.
type record struct {
	ref             api.Ref
	release, status string
	revision        int
}

// stores are where Helm keeps its records: in Secrets, or in ConfigMaps under HELM_DRIVER=configmap.
var stores = []api.Resource{
	kube.Secrets,
	{GroupVersionKind: kinds.ConfigMap.WithVersion("v1"), Plural: "configmaps", Namespaced: true},
}

// listRecords returns the records of a namespace, or of all. With an error, it still returns those of the other store.
func listRecords(ctx context.Context, cluster *kube.Client, namespace string) (records []record, failure error) {
	for _, store := range stores {
		metas, err := cluster.ListMeta(ctx, store.In(namespace), kube.Filter{Labels: "owner=helm,name,status"})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		failure = cmp.Or(failure, err)
		for _, meta := range metas {
			number, _ := strconv.Atoi(meta.Labels["version"]) // A record without a number counts as the oldest.
			ref := store.In(meta.Namespace).Named(meta.Name)
			records = append(records, record{ref, meta.Labels["name"], meta.Labels["status"], number})
		}
	}
	return records, failure
}

func findDeployed(
	ctx context.Context, cluster *kube.Client, namespace, name string, warnings *report.Warnings,
) (record, error) {
	all, err := listRecords(ctx, cluster, namespace)
	history := slices.DeleteFunc(slices.Clone(all), func(r record) bool { return r.release != name })
	switch {
	case len(history) > 0:
		return deployedIn(history, warnings)
	case err != nil:
		return record{}, fmt.Errorf("looking for Helm release %s/%s: %w", namespace, name, err)
	}
	if everywhere, err := listRecords(ctx, cluster, ""); err == nil {
		return record{}, noSuchRelease.Errorf("Namespace %s has no release %q. The cluster's releases are: %s.",
			namespace, name, releasesIn(everywhere, namespace))
	}
	return record{}, noSuchRelease.Errorf("Namespace %s has no release %q. Its releases are: %s.",
		namespace, name, releasesIn(all, namespace))
}

// deployedIn returns the last revision of one release that was deployed.
func deployedIn(history []record, warnings *report.Warnings) (record, error) {
	slices.SortStableFunc(history, func(a, b record) int { return cmp.Compare(b.revision, a.revision) })
	last := history[0]
	name := last.ref.Namespace + "/" + last.release
	i := slices.IndexFunc(history, func(r record) bool { return r.status == "deployed" })
	if i < 0 {
		return record{}, notDeployed.Errorf("%s has no deployed revision. Its last, %d, is %s.",
			name, last.revision, last.status)
	}
	if i > 0 {
		warnings.Addf(laterRevision, "Revision %d of %s is used, because revision %d is %s.",
			history[i].revision, name, last.revision, last.status)
	}
	return history[i], nil
}

// releasesIn lists releases as NAMESPACE/RELEASE, those of one namespace first.
func releasesIn(records []record, first string) string {
	var near, far []string
	for _, r := range records {
		if name := r.ref.Namespace + "/" + r.release; r.ref.Namespace == first {
			near = append(near, name)
		} else {
			far = append(far, name)
		}
	}
	slices.Sort(near)
	slices.Sort(far)
	return cmp.Or(report.FirstFew(slices.Compact(slices.Concat(near, far)), 30), "none")
}
