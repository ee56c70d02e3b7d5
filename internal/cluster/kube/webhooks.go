package kube

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DownWebhookError is a request that failed because the API server could not call a webhook.
type DownWebhookError struct {
	// Name is that of an admission webhook, or "" for a CRD's conversion webhook.
	Name string
	Err  error
}

func (e *DownWebhookError) Error() string { return e.Err.Error() }

// DownWebhook returns the webhook that an error is about, also if the request was retried until a timeout, or nil.
func DownWebhook(err error) *DownWebhookError {
	last := err
	if timedOut, is := errors.AsType[*gaveUpError](err); is {
		last = timedOut.last
	}
	if !IsWebhookDown(last) {
		return nil
	}
	return &DownWebhookError{Name: webhookDownText.FindStringSubmatch(statusOf(last).Message)[1], Err: err}
}

// IsConversionDown reports whether an object could not be converted, because its CRD's webhook could not be called.
func IsConversionDown(err error) bool {
	down := DownWebhook(err)
	return down != nil && down.Name == ""
}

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
	down := DownWebhook(err)
	return isHopeless != nil && down != nil && time.Since(since) > webhookPatience && isHopeless(down.Name)
}

// InAnyVersion makes a read that any version of a kind can answer. If the kind's conversion webhook is down,
// it falls back on the version in which objects are stored, which needs none. unconverted is then the first error.
func (c *Client) InAnyVersion(
	ctx context.Context, resource Resource, read func(context.Context, Resource) error,
) (unconverted, err error) {
	ctx = GivingUpOn(ctx, anyWebhook)
	if err = read(ctx, resource); !IsConversionDown(err) {
		return nil, err
	}
	stored, lookupErr := c.definedByCRD(ctx, resource.GroupKind().WithVersion(""))
	if lookupErr != nil || stored.Version == resource.Version || read(ctx, stored) != nil {
		return nil, err
	}
	return err, nil
}

// asFinal gives an admission denial a status that says so. A webhook may deny with any,
// and a 404, 409 or 503 would pass for a missing object, a lost race or a passing fault.
func asFinal(err error) error {
	if !IsDenial(err) || apierrors.IsInvalid(err) {
		return err
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest,
		Message: statusOf(err).Message,
	}}
}
