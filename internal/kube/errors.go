package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These are all the server's texts that are read, each because the API gives no code for the case.
var (
	passingText     = regexp.MustCompile(`etcdserver: (leader changed|no leader|request timed out|too many requests|not capable)|rpc error: code = (Unavailable|DeadlineExceeded)|storage is \(re\)initializing|not yet ready to handle request|resource quota evaluation timed out`)
	webhookDownText = regexp.MustCompile(`failed calling webhook|conversion webhook for .* failed`)
	// Controllers supply these moments after a Namespace or a quota is created.
	notYetText     = regexp.MustCompile(`error looking up service account|status unknown for quota`)
	missingText    = regexp.MustCompile(`no PriorityClass with name|RuntimeClass ".*" not found|does not support dry run|no params found`)
	immutableText  = regexp.MustCompile(`(?i)immutable|(may not|cannot|can not|can't) (change|be (changed|modified|updated))|updates to .* are forbidden|only be set (at|on|during) creation|self == oldSelf`)
	undeclaredText = regexp.MustCompile(`\.(\S+): field not declared in schema`)
	typedPatchText = regexp.MustCompile(`(?s)^failed to create (?:typed (?:patch|live) object|manager for existing fields)[^)]*\)(?: to smd typed)?: (?:errors:\s*)?`)
	quotedTypeText = regexp.MustCompile(`(?m)(expected [\w ()]+), got .*$`)
	quotedText     = regexp.MustCompile(`(?s)^(Invalid value|Unsupported value|Duplicate value|Not found): ("(?:[^"\\]|\\.)*"|[\w.]*\{.*\}|\[.*\]|[^:]*)(: |$)`)
	managerText    = regexp.MustCompile(`^conflict with "([^"]*)"`)
	execFailedText = regexp.MustCompile(`exec: executable .* failed with exit code`)
	credentialText = regexp.MustCompile(`getting credentials|remote error: tls|server gave HTTP response to HTTPS client`)
)

// ConnectionError is a failure to talk to the cluster at all. It is no fault of any one object.
type ConnectionError struct{ Err error }

func (e *ConnectionError) Error() string { return e.Err.Error() }
func (e *ConnectionError) Unwrap() error { return e.Err }

// IsConnection reports whether the error is a ConnectionError.
func IsConnection(err error) bool {
	_, is := errors.AsType[*ConnectionError](err)
	return is
}

// gaveUpError is a passing fault that outlasted the context. It does not
// unwrap to the fault, since the last attempt may have arrived all the same.
type gaveUpError struct{ cause, last error }

func (e *gaveUpError) Error() string {
	return e.cause.Error() + "; the last try said: " + e.last.Error()
}
func (e *gaveUpError) Unwrap() error { return e.cause }

func cannotReach(host string, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if execFailedText.MatchString(err.Error()) { // client-go sends the program's stderr to ours, which Terraform only logs
		err = fmt.Errorf("%w; run it by hand to see why", err)
	}
	return &ConnectionError{fmt.Errorf("cannot reach the cluster at %s: %w", host, err)}
}

func statusOf(err error) metav1.Status {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.Status()
	}
	return metav1.Status{}
}

func causesOf(err error) []metav1.StatusCause {
	if details := statusOf(err).Details; details != nil {
		return details.Causes
	}
	return nil
}

// isPassing reports whether trying again may help. Not every 500 qualifies: a misspelled field is one.
func isPassing(err error, applying bool) bool {
	if IsConnection(err) {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return !untrusted && !credentialText.MatchString(err.Error())
	}
	switch status := statusOf(err); {
	case IsWebhookDown(err), notYetText.MatchString(status.Message):
		return applying
	case status.Code == http.StatusInternalServerError:
		fromProxy := apierrors.IsUnexpectedServerError(err)
		return fromProxy || status.Reason == metav1.StatusReasonServerTimeout || passingText.MatchString(status.Message)
	default:
		return slices.Contains([]int32{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, status.Code) ||
			status.Code == http.StatusForbidden && passingText.MatchString(status.Message)
	}
}

// IsWebhookDown reports whether an admission or conversion webhook could not be called.
func IsWebhookDown(err error) bool {
	status := statusOf(err)
	return status.Code >= http.StatusInternalServerError && webhookDownText.MatchString(status.Message)
}

// IsRefusal reports whether the server answered, and certainly did not act.
func IsRefusal(err error) bool {
	status := statusOf(err)
	return status.Code >= http.StatusBadRequest && status.Code < http.StatusInternalServerError ||
		IsWebhookDown(err) || typedPatchText.MatchString(status.Message)
}

var notAuthorisedText = regexp.MustCompile(`is forbidden: User ".*" cannot |is attempting to grant RBAC permissions`)

// IsNotAuthorised tells a lack of permission from an admission denial; both are Forbidden.
func IsNotAuthorised(err error) bool {
	return apierrors.IsForbidden(err) && (notAuthorisedText.MatchString(statusOf(err).Message) || apierrors.IsUnexpectedServerError(err))
}

// LacksPrerequisite reports whether a write failed for want of another object, which a run may still create.
func LacksPrerequisite(err error) bool {
	message := statusOf(err).Message
	return apierrors.IsNotFound(err) || IsWebhookDown(err) || notYetText.MatchString(message) || missingText.MatchString(message) ||
		apierrors.HasStatusCause(err, "NamespaceTerminating") || apierrors.IsMethodNotSupported(err) && strings.Contains(message, "terminating")
}

// IsUnserved reports whether a 404 is about the URL, and not about an object.
func IsUnserved(err error) bool {
	details := statusOf(err).Details
	return apierrors.IsNotFound(err) && (details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err))
}

// LacksNamespace reports whether a write failed because its namespace does not exist.
func LacksNamespace(err error) bool {
	details := statusOf(err).Details
	return apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces"
}

// IsInvalidField reports whether validation refused a field. Policies say Invalid too, but name none.
func IsInvalidField(err error) bool {
	return apierrors.IsInvalid(err) && slices.ContainsFunc(causesOf(err), func(c metav1.StatusCause) bool { return c.Field != "" })
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// Refuses reports whether validation refused a field at or below a path, in any element of the lists on the way.
func Refuses(err error, path string) bool {
	return apierrors.IsInvalid(err) && slices.ContainsFunc(causesOf(err), func(c metav1.StatusCause) bool {
		return strings.HasPrefix(subscript.ReplaceAllString(c.Field, "")+".", subscript.ReplaceAllString(path, "")+".")
	})
}

// ImmutableFields returns the fields that an update was not allowed to change.
func ImmutableFields(err error) []string {
	var fields []string
	for _, cause := range causesOf(err) {
		if apierrors.IsInvalid(err) && cause.Field != "" && immutableText.MatchString(withoutValue(cause.Message)) {
			fields = append(fields, cause.Field)
		}
	}
	return slices.Compact(fields)
}

// Conflict is a field that another manager owns with another value.
type Conflict struct{ Field, Manager string }

// Conflicts returns why an apply without force was refused.
func Conflicts(err error) []Conflict {
	var conflicts []Conflict
	for _, cause := range causesOf(err) {
		if manager := managerText.FindStringSubmatch(cause.Message); manager != nil && cause.Type == metav1.CauseTypeFieldManagerConflict {
			conflicts = append(conflicts, Conflict{fieldName(cause.Field), manager[1]})
		}
	}
	return conflicts
}

// IsStale reports whether a write lost a race, and should be tried again on a fresh look at the object.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) && len(Conflicts(err)) == 0 || apierrors.IsAlreadyExists(err)
}
