package api

import (
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var droppedVersionText = regexp.MustCompile(`request to convert CR to an invalid group/version: ([\w./-]+)`)

// DroppedVersion returns the apiVersion for which an apply has failed, if the object's
// managedFields name one that its CRD no longer has. Otherwise it returns "".
func DroppedVersion(err error) string {
	if match := droppedVersionText.FindStringSubmatch(StatusOf(err).Message); match != nil {
		return match[1]
	}
	return ""
}

// NeedsMigration reports whether a CRD was refused only because it drops versions that objects may be stored in.
func NeedsMigration(err error) bool {
	isOther := func(c metav1.StatusCause) bool { return !strings.HasPrefix(c.Field, "status.storedVersions[") }
	return apierrors.IsInvalid(err) && len(causesOf(err)) > 0 && !slices.ContainsFunc(causesOf(err), isOther)
}

// MovedToVersion returns managedFields in which the entries of some apiVersions have another, or nil if there is no
// such entry. Their managers go on owning the fields that have the same name in that version.
func MovedToVersion(entries []metav1.ManagedFieldsEntry, to string, from ...string) []metav1.ManagedFieldsEntry {
	moved, isChanged := slices.Clone(entries), false
	for i, entry := range moved {
		if entry.APIVersion != to && slices.Contains(from, entry.APIVersion) {
			moved[i].APIVersion, isChanged = to, true
		}
	}
	if !isChanged {
		return nil
	}
	return WithOwners(nil, moved)
}
