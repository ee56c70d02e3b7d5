package api

import (
	"errors"
	"net/http"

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
	if timedOut, is := errors.AsType[*GaveUpError](err); is {
		last = timedOut.Last
	}
	if !IsWebhookDown(last) {
		return nil
	}
	return &DownWebhookError{Name: webhookDownText.FindStringSubmatch(StatusOf(last).Message)[1], Err: err}
}

// IsConversionDown reports whether an object could not be converted, because its CRD's webhook could not be called.
func IsConversionDown(err error) bool {
	down := DownWebhook(err)
	return down != nil && down.Name == ""
}

// AsFinal gives an admission denial a status that says so. A webhook may deny with any,
// and a 404, 409 or 503 would pass for a missing object, a lost race or a passing fault.
func AsFinal(err error) error {
	if !IsDenial(err) || apierrors.IsInvalid(err) {
		return err
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest,
		Message: StatusOf(err).Message,
	}}
}
