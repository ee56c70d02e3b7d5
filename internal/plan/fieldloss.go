package plan

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

// guardUpgrade refuses a CRD whose new schema would erase values, and warns of all else that it would do.
func guardUpgrade(run *Run, crd Change, u *Upgrade) Change {
	if u.unread != nil {
		return crd.refuse(crd.problem(Unreadable, u.unread))
	}
	isAllowed := run.Config.AllowFieldLoss.Matches(crd.PatternKey)
	for _, line := range u.erased.lines() {
		if isAllowed {
			crd = crd.warn(AllowedLoss.Errorf("%s drops %s", crd, line))
		} else {
			crd = crd.refuse(ErasesFields.Errorf("%s drops %s", crd, line))
		}
	}
	for _, line := range u.minor.lines() {
		crd = crd.warn(MinorLoss.Errorf("%s drops %s", crd, line))
	}
	for _, line := range u.rejected.lines() {
		crd = crd.warn(RejectsObjects.Errorf("%s: %s", crd, line))
	}
	for _, list := range u.unlisted {
		why := fmt.Sprintf("its objects cannot be listed as %s: %s", list.version, WhyUnlisted(list.err))
		if isAllowed || apierrors.IsForbidden(list.err) || !u.mayDropFrom(list.version) {
			crd = crd.warn(UncheckedUpgrade.Errorf("%s: %s", crd, why))
		} else {
			crd = crd.refuse(MayEraseFields.Errorf("%s: %s", crd, why))
		}
	}
	if storage := u.before.Storage(); !storage.Served && u.mayDropFrom(storage.Name) {
		crd = crd.warn(UncheckedUpgrade.Errorf("%s: its objects are stored as %s, which is not served",
			crd, storage.Name))
	}
	if u.after.Webhook && u.movesStorage() && u.hasObjects {
		crd = crd.warn(UncheckedUpgrade.Errorf("%s: its objects will be stored as %s, "+
			"and only its conversion webhook knows what that keeps", crd, u.after.Storage().Name))
	}
	return crd
}

func (u *Upgrade) mayDropFrom(version string) bool {
	listed, _ := u.before.Version(version)
	return slices.ContainsFunc(u.passages(version, ""), func(p passage) bool {
		if p.earlier != nil && !p.MayDropFrom(*p.earlier) {
			return false
		}
		return !p.isUnused && p.MayDropFrom(listed)
	})
}

// WhyUnlisted does not repeat what a conversion webhook has said, which may quote any object.
func WhyUnlisted(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return err.Error()
	case api.IsWebhookDown(err):
		return "its conversion webhook fails"
	default:
		return cmp.Or(string(apierrors.ReasonForError(err)), "the request failed") + "; kubectl get tells more"
	}
}
