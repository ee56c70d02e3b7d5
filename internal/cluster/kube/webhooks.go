package kube

import (
	"context"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// webhookPatience tells a webhook that is down from one whose Pod is just being replaced.
const webhookPatience = 3 * time.Second

// GivingUpOn returns a client that, even Persistently, waits only a moment for some webhooks.
func (c Client) GivingUpOn(isHopeless func(webhook string) bool) *Client {
	c.isHopeless = isHopeless
	return &c
}

func anyWebhook(string) bool { return true }

func (c *Client) givesUp(err error, since time.Time) bool {
	down := api.DownWebhook(err)
	return c.isHopeless != nil && down != nil && time.Since(since) > webhookPatience && c.isHopeless(down.Name)
}

// ObserveAll lists the metadata of a scope's objects, in another version if the kind's conversion webhook is down.
func (c *Client) ObserveAll(ctx context.Context, scope api.Scope, filter Filter) ([]api.Observation, error) {
	var listed []api.Observation
	_, err := c.InAnyVersion(ctx, scope.Resource, func(c *Client, resource api.Resource) error {
		metas, err := c.ListMeta(ctx, resource.In(scope.Namespace), filter)
		for _, meta := range metas {
			listed = append(listed, resource.In(meta.Namespace).Named(meta.Name).Observed(meta))
		}
		return err
	})
	return listed, err
}

// InAnyVersion makes a read that any version of a kind can answer. If the kind's conversion webhook is down,
// it falls back on the version in which objects are stored, which needs none. unconverted is then the first error.
func (c *Client) InAnyVersion(
	ctx context.Context, resource api.Resource, read func(*Client, api.Resource) error,
) (unconverted, err error) {
	c = c.GivingUpOn(anyWebhook)
	err = read(c, resource)
	if !api.IsConversionDown(err) {
		return nil, err
	}
	stored, lookupErr := c.definedByCRD(ctx, resource.GroupKind().WithVersion(""))
	if lookupErr != nil || stored.Version == resource.Version || read(c, stored) != nil {
		return nil, err
	}
	return err, nil
}
