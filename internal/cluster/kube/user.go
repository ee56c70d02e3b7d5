package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

var selfSubjectReviews = builtIn(
	schema.GroupKind{Group: "authentication.k8s.io", Kind: "SelfSubjectReview"}, "selfsubjectreviews", false)

// WhoAmI asks as `kubectl auth whoami` does, which needs Kubernetes 1.28.
func (c *Client) WhoAmI(ctx context.Context) (api.User, error) {
	var answer *unstructured.Unstructured
	err := c.do(ctx, func(ctx context.Context, conn *connection) (err error) {
		review := &unstructured.Unstructured{}
		review.SetGroupVersionKind(selfSubjectReviews.GroupVersionKind)
		options := metav1.CreateOptions{DryRun: dryRun} // so that an audit log shows no write
		answer, err = conn.objectsOf(selfSubjectReviews.In("")).Create(ctx, review, options)
		return err
	})
	info := fieldpath.Map(contentOf(answer), "status", "userInfo")
	user := api.User{Name: fieldpath.Text(info, "username")}
	for _, group := range fieldpath.List(info, "groups") {
		user.Groups = append(user.Groups, fieldpath.Text(group))
	}
	return user, err
}
