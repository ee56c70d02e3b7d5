package dependents

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// fakeCluster serves namespaced kinds of the core group, but for Unserved. An object's UID is its name.
type fakeCluster struct {
	objects map[string][]*api.Meta // by kind
	onList  func() error
}

func resourceOf(kind string) api.Resource {
	gvk := schema.GroupVersionKind{Version: "v1", Kind: kind}
	return api.Resource{GroupVersionKind: gvk, Plural: kind, Namespaced: true, Listable: true, Deletable: true}
}

func (fakeCluster) Get(context.Context, api.Ref) (map[string]any, error) { return nil, nil }
func (fakeCluster) Parallelism() int                                     { return 2 }

func (f fakeCluster) GetMeta(_ context.Context, ref api.Ref) (*api.Meta, error) {
	if ref.Name == "unreadable" {
		return nil, io.EOF
	}
	for _, meta := range f.objects[ref.Kind] {
		if meta.Name == ref.Name {
			return meta, nil
		}
	}
	return nil, nil
}

func (f fakeCluster) ObserveAll(_ context.Context, scope api.Scope, _ kube.Filter) ([]api.Observation, error) {
	var listed []api.Observation
	for _, meta := range f.objects[scope.Kind] {
		listed = append(listed, scope.Named(meta.Name).Observed(meta))
	}
	return listed, f.onList()
}

func (fakeCluster) AnyVersion(_ context.Context, gvk schema.GroupVersionKind) (api.Resource, error) {
	if gvk.Kind == "Unserved" {
		return api.Resource{}, kube.ErrNotServed
	}
	return resourceOf(gvk.Kind), nil
}

func (fakeCluster) EveryKind(context.Context) (kube.Catalog, error) {
	return kube.Catalog{Resources: []api.Resource{resourceOf("Pod"), resourceOf("Pod"), resourceOf("Event")}}, nil
}

// meta takes owners as Kind/name.
func meta(name string, owners ...string) *api.Meta {
	m := &api.Meta{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: name, UID: types.UID(name)}}
	for _, text := range owners {
		kind, name, _ := strings.Cut(text, "/")
		reference := metav1.OwnerReference{APIVersion: "v1", Kind: kind, Name: name, UID: types.UID(name)}
		m.OwnerReferences = append(m.OwnerReferences, reference)
	}
	return m
}

func TestOwnersAreFollowedAsTheGarbageCollectorDoes(t *testing.T) {
	successor := meta("replaced")
	successor.UID = "another"
	cluster := fakeCluster{objects: map[string][]*api.Meta{"Owner": {
		meta("root"), meta("child", "Owner/root"), meta("orphan", "Owner/gone"), successor,
		meta("hen", "Owner/egg"), meta("egg", "Owner/hen"),
	}}}
	for _, c := range []struct {
		owners []string
		want   plan.Owners
	}{
		{nil, plan.Owners{}},
		{[]string{"Owner/child"}, plan.Owners{UIDs: []types.UID{"child", "root"}}},
		{[]string{"Owner/gone"}, plan.Owners{UIDs: []types.UID{"gone"}, Orphaned: true}},
		{[]string{"Owner/replaced"}, plan.Owners{UIDs: []types.UID{"replaced"}, Orphaned: true}},
		{[]string{"Owner/orphan"}, plan.Owners{UIDs: []types.UID{"orphan", "gone"}, Orphaned: true}},
		{[]string{"Owner/gone", "Owner/root"}, plan.Owners{UIDs: []types.UID{"gone", "root"}}},
		{[]string{"Unserved/any"}, plan.Owners{UIDs: []types.UID{"any"}}},
		{[]string{"Owner/hen"}, plan.Owners{UIDs: []types.UID{"hen", "egg"}}},
		{[]string{"Owner/unreadable"}, plan.Owners{UIDs: []types.UID{"unreadable"}, Err: io.EOF}},
	} {
		graph := ownerGraph{cluster: cluster}
		if got := graph.of(t.Context(), meta("it", c.owners...)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("owned by %s: got %+v, want %+v", c.owners, got, c.want)
		}
	}
}

func TestInspectingANamespace(t *testing.T) {
	ref := api.Resource{GroupVersionKind: kinds.Namespace.WithVersion("v1"), Plural: "namespaces"}.In("").Named("prod")
	p := &plan.Plan{Run: &plan.Run{Purpose: plan.Destroying, Applying: true}, Changes: []plan.Change{
		{Object: plan.Object{ID: ref.Identity(), Live: ref.Observed(meta("prod"))}, Action: plan.Delete},
	}}
	for _, c := range []struct {
		what   string
		onList func() error
		want   string
	}{
		{"each kind is listed once, but Events", func() error { return nil }, "found 1, <nil>; failed: <nil>"},
		{"a refusal is evidence", func() error { return io.EOF }, "found 1, listing Pod: EOF; failed: <nil>"},
		{"losing the cluster fails", func() error { return &api.ConnectionError{Err: io.EOF} }, "failed: EOF"},
		{"a panic is no evidence", func() error { panic("boom") }, "failed: internal error, please report it: boom"},
	} {
		cluster := fakeCluster{map[string][]*api.Meta{"Pod": {meta("p")}, "Event": {meta("e")}}, c.onList}
		var cost plan.Cost
		err := parallel.Recover(func() error {
			in := inspection{cluster: cluster, brief: cluster}
			costs, err := in.costsOf(t.Context(), p, p.Changes)
			cost = costs[0]
			return err
		})
		got := fmt.Sprintf("found %d, %v; failed: %v", len(cost.Contents), cost.ContentsErr, err)
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", c.what, got)
		}
	}
}
