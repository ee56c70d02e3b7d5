package kube

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

// Apply is a server-side apply.
type Apply struct {
	Object  map[string]any
	Manager string
	Force   bool
	DryRun  bool
	// Over is the object that this replaces, or nil if there is to be none.
	// If the cluster holds anything else, the error IsStale.
	Over *Meta
	// Regardless applies without that precondition.
	Regardless bool
}

// Apply returns the metadata of the result, and the server's warnings.
func (c *Client) Apply(ctx context.Context, ref Ref, apply Apply) (meta *Meta, warnings []string, err error) {
	warnings, err = c.apply(ctx, ref, apply, acceptMeta, &meta)
	return meta, warnings, err
}

// Predict returns the whole object as a forced apply would leave it.
func (c *Client) Predict(ctx context.Context, ref Ref, object map[string]any, manager string) (result map[string]any, err error) {
	_, err = c.apply(ctx, ref, Apply{Object: object, Manager: manager, Force: true, DryRun: true, Regardless: true}, acceptObject, &result)
	return result, err
}

func (c *Client) apply(ctx context.Context, ref Ref, apply Apply, accept string, into any) (warnings []string, err error) {
	object := ref.place(apply.Object)
	if !apply.Regardless {
		// An apply cannot say "create only". But the server ignores the version
		// when it creates, and no stored object has version 1.
		version := "1"
		if apply.Over != nil {
			version = apply.Over.ResourceVersion
		}
		object = fieldpath.With(object, version, "metadata", "resourceVersion")
	}
	body, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	body = escapeForYAML(body)
	validation := metav1.FieldValidationStrict
	if ref.GroupKind() == kinds.CRD && !apply.DryRun {
		// An apply refuses unknown fields in any mode. Strict adds a second parse, for repeated keys, which is slow on a CRD.
		validation = metav1.FieldValidationIgnore
	}
	result, err := c.do(ctx, func(r *rest.RESTClient) *rest.Request {
		request := ref.address(r.Patch(types.ApplyPatchType)).SetHeader("Accept", accept).Body(body).
			Param("fieldManager", apply.Manager).Param("force", fmt.Sprint(apply.Force)).Param("fieldValidation", validation)
		if apply.DryRun {
			request = request.Param("dryRun", metav1.DryRunAll)
		}
		return request
	})
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	if err != nil {
		return warnings, err
	}
	return warnings, c.decode(result, into)
}

var namespaceField = fieldpath.MustParse("metadata.namespace")

func (r Ref) place(object map[string]any) map[string]any {
	if r.Namespace == "" {
		return namespaceField.Without(object)
	}
	return fieldpath.With(object, r.Namespace, "metadata", "namespace")
}

var unprintable = regexp.MustCompile(`[\x{7F}-\x{9F}\x{FEFF}\x{FFFE}\x{FFFF}]`)

// escapeForYAML covers for the server reading an apply's JSON as YAML, which
// refuses some characters that JSON leaves bare, and turns U+0085 into a space.
func escapeForYAML(body []byte) []byte {
	if !slices.ContainsFunc(body, func(b byte) bool { return b >= 0x7F }) {
		return body
	}
	return unprintable.ReplaceAllFunc(body, func(character []byte) []byte {
		r, _ := utf8.DecodeRune(character)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
}

// CouldCreate reports what would be wrong with creating the object if its name were free.
// The server validates and admits an object before it looks for the name.
func (c *Client) CouldCreate(ctx context.Context, ref Ref, object map[string]any) error {
	body, err := json.Marshal(ref.place(object))
	if err != nil {
		return err
	}
	_, err = c.do(ctx, func(r *rest.RESTClient) *rest.Request {
		return ref.Scope.address(r.Post()).SetHeader("Content-Type", acceptObject).Body(body).
			Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationStrict)
	})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Patch sends a merge patch. If the object is no longer as in over, the error IsStale.
func (c *Client) Patch(ctx context.Context, ref Ref, over *Meta, manager string, patch map[string]any) (*Meta, error) {
	return c.patch(ctx, ref, over, patch, metav1.PatchOptions{FieldManager: manager})
}

// CouldPatch is Patch as a dry run.
func (c *Client) CouldPatch(ctx context.Context, ref Ref, over *Meta, manager string, patch map[string]any) error {
	_, err := c.patch(ctx, ref, over, patch, metav1.PatchOptions{FieldManager: manager, DryRun: []string{metav1.DryRunAll}})
	return err
}

func (c *Client) patch(ctx context.Context, ref Ref, over *Meta, patch map[string]any, options metav1.PatchOptions) (meta *Meta, err error) {
	body, err := json.Marshal(fieldpath.With(patch, over.ResourceVersion, "metadata", "resourceVersion"))
	if err != nil {
		return nil, err
	}
	result, err := c.do(ctx, func(r *rest.RESTClient) *rest.Request {
		return ref.address(r.Patch(types.MergePatchType)).SetHeader("Accept", acceptMeta).Body(body).
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	})
	if err != nil {
		if err = c.unlessAbsent(ctx, ref.Resource, err); err == nil {
			err = apierrors.NewConflict(schema.GroupResource{Resource: ref.Plural}, ref.Name, errors.New("it was deleted"))
		}
		return nil, err
	}
	err = c.decode(result, &meta)
	return meta, err
}

// Delete asks for an object's deletion. If it is no longer as in over, the error IsStale.
func (c *Client) Delete(ctx context.Context, ref Ref, over *Meta) error {
	body, err := json.Marshal(metav1.DeleteOptions{
		TypeMeta:          metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions:     &metav1.Preconditions{UID: &over.UID, ResourceVersion: &over.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationBackground), // a Job would otherwise leave its Pods
	})
	if err != nil {
		return err
	}
	_, err = c.do(ctx, func(r *rest.RESTClient) *rest.Request {
		return ref.address(r.Delete()).SetHeader("Content-Type", acceptObject).Body(body)
	})
	return c.unlessAbsent(ctx, ref.Resource, err)
}
