package kube

import (
	"context"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// webhookPatience tells a webhook that is down from one whose Pod is just being replaced.
const webhookPatience = 3 * time.Second

type givesUpKey struct{}

// GivingUpOn returns a context that, unlike Persistently, waits only a moment for some webhooks.
func GivingUpOn(ctx context.Context, isHopeless func(webhook string) bool) context.Context {
	return context.WithValue(ctx, givesUpKey{}, isHopeless)
}

func anyWebhook(string) bool { return true }

func givesUp(ctx context.Context, err error, since time.Time) bool {
	isHopeless, _ := ctx.Value(givesUpKey{}).(func(string) bool)
	down := api.DownWebhook(err)
	return isHopeless != nil && down != nil && time.Since(since) > webhookPatience && isHopeless(down.Name)
}

// InAnyVersion makes a read that any version of a kind can answer. If the kind's conversion webhook is down,
// it falls back on the version in which objects are stored, which needs none. unconverted is then the first error.
func (c *Client) InAnyVersion(
	ctx context.Context, resource api.Resource, read func(context.Context, api.Resource) error,
) (unconverted, err error) {
	ctx = GivingUpOn(ctx, anyWebhook)
	if err = read(ctx, resource); !api.IsConversionDown(err) {
		return nil, err
	}
	stored, lookupErr := c.definedByCRD(ctx, resource.GroupKind().WithVersion(""))
	if lookupErr != nil || stored.Version == resource.Version || read(ctx, stored) != nil {
		return nil, err
	}
	return err, nil
}
