package run

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// ObserveSchemas fills in the Schema of a refresh's custom resources, with its Definition where the stamp has moved.
// A failure goes into the Schema, since an error in a refresh would stop a destroy.
func ObserveSchemas(ctx context.Context, cluster *kube.Client, run *plan.Run, objects []plan.Object) {
	reader := newSchemaReader(ctx, cluster, objects)
	isChecked := func(o plan.Object) bool { return plan.IsCheckedAgainstSchema(run, o) }
	setSchemas(cluster, objects, isChecked, func(ofKind []*plan.Object) plan.KindSchema {
		schema, define := reader.stamp(ctx, ofKind[0])
		hasMoved := func(o *plan.Object) bool { return o.Recorded.Schema != schema.Stamp }
		if define != nil && slices.ContainsFunc(ofKind, hasMoved) {
			definition, err := define()
			schema.Definition, schema.Err = &definition, err
		}
		return schema
	})
}

// stampSchemas notes the schemas that declared custom resources are about to be written under.
func stampSchemas(ctx context.Context, cluster *kube.Client, objects []plan.Object) {
	reader := newSchemaReader(ctx, cluster, objects)
	isCustom := func(o plan.Object) bool { return o.Desired != nil && o.Live.Served() && !kinds.BuiltIn(o.ID.Group) }
	setSchemas(cluster, objects, isCustom, func(ofKind []*plan.Object) plan.KindSchema {
		schema, _ := reader.stamp(ctx, ofKind[0])
		return schema
	})
}

// setSchemas reads a schema once for each kind among the wanted objects.
func setSchemas(
	cluster *kube.Client, objects []plan.Object, isWanted func(plan.Object) bool,
	read func(ofKind []*plan.Object) plan.KindSchema,
) {
	var wanted []*plan.Object
	for i, o := range objects {
		if isWanted(o) {
			wanted = append(wanted, &objects[i])
		}
	}
	byKind := parallel.GroupBy(wanted, func(o *plan.Object) api.Resource { return o.Live.Ref.Resource })
	parallel.For(cluster.Parallelism(), byKind, func(_ int, ofKind []*plan.Object) {
		schema := read(ofKind)
		for _, o := range ofKind {
			o.Schema = schema
		}
	})
}

// schemaReader holds what the kinds of one bundle share.
type schemaReader struct {
	cluster *kube.Client
	// ownCRDs have been observed with the bundle's other objects, and so cost no request.
	ownCRDs   map[ident.Key]*api.Meta
	published func() (kube.PublishedSchemas, error)
}

func newSchemaReader(ctx context.Context, cluster *kube.Client, objects []plan.Object) schemaReader {
	r := schemaReader{cluster: cluster.Briefly(), ownCRDs: map[ident.Key]*api.Meta{}}
	r.published = sync.OnceValues(func() (kube.PublishedSchemas, error) { return r.cluster.PublishedSchemas(ctx) })
	for _, o := range objects {
		if o.Kind() == kinds.CRD && o.Live.Exists() {
			r.ownCRDs[o.ID] = o.Live.Meta
		}
	}
	return r
}

// definer fetches the schema that has just been stamped. It is nil where there is no stamp.
type definer func() (openapi.Definition, error)

// stamp goes by the metadata of the object's CRD, if the user may read that.
func (r schemaReader) stamp(ctx context.Context, o *plan.Object) (plan.KindSchema, definer) {
	ref := kube.CRDOf(o.Live.Ref.Resource)
	meta, isOwn := r.ownCRDs[o.CRDKey()]
	var err error
	if !isOwn {
		meta, err = r.cluster.GetMeta(ctx, ref)
	}
	switch {
	case apierrors.IsForbidden(err):
		return r.stampPublished(ctx, o.Live.Ref.Resource)
	case err != nil, meta == nil:
		return plan.KindSchema{Err: err}, nil
	}
	return plan.KindSchema{Stamp: plan.SchemaStamp(meta)}, func() (openapi.Definition, error) {
		crd, err := r.cluster.Get(ctx, ref)
		return openapi.Define(crd), err
	}
}

// stampPublished goes by the hash of the OpenAPI document, which also moves with the other kinds of its API version.
func (r schemaReader) stampPublished(ctx context.Context, resource api.Resource) (plan.KindSchema, definer) {
	index, err := r.published()
	address := index.Address(resource.GroupVersion())
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err): // no later plan would find out more
		return plan.KindSchema{}, nil
	case err != nil, address == "":
		return plan.KindSchema{Err: err}, nil
	}
	stamp := inventory.Digest(map[string]string{"address": address})
	return plan.KindSchema{Stamp: stamp}, func() (openapi.Definition, error) {
		return r.cluster.PublishedDefinition(ctx, resource)
	}
}
