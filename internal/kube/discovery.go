package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Discovery asks for one group and version at a time. client-go's RESTMapper
// fetches them all and hides those that fail, so that an API which is down
// looks like a kind that is gone.

// Resource is a kind as the cluster serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	Listable   bool
	Deletable  bool
}

// These are in every cluster, and need no discovery.
var (
	Pods           = Resource{GroupVersionKind: kinds.Pod.WithVersion("v1"), Plural: "pods", Namespaced: true}
	Claims         = Resource{GroupVersionKind: kinds.PersistentVolumeClaim.WithVersion("v1"), Plural: "persistentvolumeclaims", Namespaced: true}
	Events         = Resource{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Event"}, Plural: "events", Namespaced: true}
	StorageClasses = Resource{GroupVersionKind: schema.GroupVersionKind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}, Plural: "storageclasses"}
)

// ErrNotServed means that the cluster answered, and has no such kind.
var ErrNotServed = errors.New("the cluster does not serve this kind")

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}

func (c *Client) getJSON(ctx context.Context, path string, into any) error {
	result, err := c.do(ctx, func(r *rest.RESTClient) *rest.Request { return r.Get().AbsPath(path) })
	if err != nil {
		return err
	}
	return c.decode(result, into)
}

func (c *Client) decode(result rest.Result, into any) error {
	body, err := result.Raw()
	if err == nil && json.Unmarshal(body, into) != nil {
		return c.notKubernetes()
	}
	return err
}

func (c *Client) notKubernetes() error {
	return &ConnectionError{fmt.Errorf("%s does not answer like a Kubernetes API server; check the address", c.Host())}
}

// GroupVersions returns all that the cluster lists, each group's preferred version first.
func (c *Client) GroupVersions(ctx context.Context) ([]schema.GroupVersion, error) {
	var list metav1.APIGroupList
	err := c.getJSON(ctx, "apis", &list)
	if apierrors.IsNotFound(err) || err == nil && len(list.Groups) == 0 {
		return nil, c.notKubernetes()
	}
	all := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range list.Groups {
		for _, v := range group.Versions {
			all = append(all, schema.GroupVersion{Group: group.Name, Version: v.Version})
		}
	}
	return all, err
}

// Version returns the API server's version.
func (c *Client) Version(ctx context.Context) (version.Info, error) {
	var info version.Info
	err := c.getJSON(ctx, "version", &info)
	return info, err
}

func (c *Client) resourcesOf(ctx context.Context, gv schema.GroupVersion, willDo func([]Resource) bool) ([]Resource, error) {
	return c.resources.get(ctx, gv, willDo, func() ([]Resource, error) {
		list, err := c.discover(ctx, gv)
		if err != nil && !IsConnection(err) {
			err = fmt.Errorf("asking the cluster about %s: %w", gv, err)
		}
		var resources []Resource
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				resources = append(resources, Resource{gv.WithKind(r.Kind), r.Name, r.Namespaced, slices.Contains(r.Verbs, "list"), slices.Contains(r.Verbs, "delete")})
			}
		}
		return resources, err
	})
}

// discover believes a 404 only if the list of groups agrees. The two differ for
// a moment when a CRD comes or goes, and for longer when a proxy is at fault.
func (c *Client) discover(ctx context.Context, gv schema.GroupVersion) (list metav1.APIResourceList, err error) {
	const tries = 8
	var backoff Backoff
	for range tries {
		if err = c.getJSON(ctx, apiPath(gv), &list); err == nil && list.GroupVersion == "" {
			return list, c.notKubernetes()
		} else if !apierrors.IsNotFound(err) {
			return list, err
		}
		if listed, err := c.GroupVersions(ctx); err != nil || !slices.Contains(listed, gv) {
			return list, err
		}
		if err := backoff.Sleep(ctx); err != nil {
			return list, err
		}
	}
	return list, errors.New("the cluster lists it and does not serve it")
}

// Resource looks a kind up in exactly the given version.
func (c *Client) Resource(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	isIt := func(r Resource) bool { return r.Kind == gvk.Kind }
	resources, err := c.resourcesOf(ctx, gvk.GroupVersion(), func(cached []Resource) bool { return slices.ContainsFunc(cached, isIt) })
	if err != nil {
		return Resource{}, err
	}
	if i := slices.IndexFunc(resources, isIt); i >= 0 {
		return resources[i], nil
	}
	return Resource{}, ErrNotServed
}

// AnyVersion looks a kind up in the given version or, failing that, in any
// other: they all serve the same objects.
func (c *Client) AnyVersion(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	if gvk.Version != "" {
		if resource, err := c.Resource(ctx, gvk); !errors.Is(err, ErrNotServed) {
			return resource, err
		}
	}
	listed, err := c.GroupVersions(ctx)
	if err != nil {
		return Resource{}, err
	}
	for _, gv := range listed {
		if gv.Group == gvk.Group && gv.Version != gvk.Version {
			if resource, err := c.Resource(ctx, gv.WithKind(gvk.Kind)); !errors.Is(err, ErrNotServed) {
				return resource, err
			}
		}
	}
	return Resource{}, ErrNotServed
}

// Refresh forgets what is known of a resource's group and version.
func (c *Client) Refresh(ctx context.Context, r Resource) error {
	_, err := c.resourcesOf(ctx, r.GroupVersion(), func([]Resource) bool { return false })
	return err
}

// Resources returns every kind in every version, preferred versions first.
// It leaves out aggregated APIs that are down.
func (c *Client) Resources(ctx context.Context) ([]Resource, error) {
	listed, err := c.GroupVersions(ctx)
	if err != nil {
		return nil, err
	}
	var found sync.Map
	errs := parallel.Each(c.Parallelism(), listed, func(gv schema.GroupVersion) error {
		stale := func([]Resource) bool { return false }
		resources, err := c.resourcesOf(context.WithValue(ctx, retryModeKey{}, never), gv, stale)
		if err != nil && !c.isAggregated(ctx, gv) {
			resources, err = c.resourcesOf(ctx, gv, stale)
			if err != nil {
				return err
			}
		}
		found.Store(gv, resources)
		return nil
	})
	if len(errs) > 0 {
		return nil, errs[0]
	}
	var all []Resource
	for _, gv := range listed {
		resources, _ := found.Load(gv)
		all = append(all, resources.([]Resource)...)
	}
	return all, nil
}

// isAggregated reports whether another server than the API server may be behind a group.
func (c *Client) isAggregated(ctx context.Context, gv schema.GroupVersion) bool {
	if kinds.BuiltIn(gv.Group) {
		return false
	}
	var service map[string]any
	err := c.getJSON(ctx, "apis/apiregistration.k8s.io/v1/apiservices/"+gv.Version+"."+gv.Group, &service)
	return apierrors.IsForbidden(err) || fieldpath.Get(service, "spec", "service") != nil
}

// Alternatives returns what the user may have meant by a kind that is not
// served: the same name in another version or letter case, or its plural.
// Kinds of other groups count only for Kubernetes' own, which have moved between groups.
func (c *Client) Alternatives(ctx context.Context, gvk schema.GroupVersionKind) ([]string, error) {
	resources, err := c.Resources(ctx)
	var names []string
	for _, r := range resources {
		sameName := strings.EqualFold(r.Kind, gvk.Kind) || strings.EqualFold(r.Plural, gvk.Kind)
		moved := gvk.Group == "" && gvk.Version == "" || kinds.BuiltIn(gvk.Group) && kinds.BuiltIn(r.Group)
		if sameName && r.GroupVersionKind != gvk && (strings.EqualFold(r.Group, gvk.Group) || moved) {
			names = append(names, fmt.Sprintf("%s in %s", r.Kind, r.GroupVersion()))
		}
	}
	return names, err
}
