package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// passage is a new version that an object may pass through, and be pruned by, when it is read or written.
type passage struct {
	openapi.Version
	// when completes a sentence about a loss that depends on more than the next write.
	when string
	// isUnused is true of a version that nobody can have written through so far.
	isUnused bool
	// earlier is the same version in the old CRD, if objects have passed through that, so that its losses are no news.
	earlier *openapi.Version
}

// passages returns the versions that may prune an object which was listed in the given one, the surest first.
// declared is the version of the bundle's document of it, if that is about to be applied.
func (u *Upgrade) passages(listed, declared string) []passage {
	var passages []passage
	preferredBefore, _ := u.before.Preferred()
	isFormerStorage := !u.after.Webhook && listed != preferredBefore.Name
	same, stays := u.after.Version(listed)
	if stays {
		passages = append(passages, passage{Version: same})
	}
	if storage := u.after.Storage(); !u.after.Webhook && storage.Name != listed {
		when := " when it is stored as " + storage.Name
		if isFormerStorage {
			when = " if it is still stored as " + listed
		}
		passages = append(passages, passage{Version: storage, when: when})
	}
	if u.after.Webhook || isFormerStorage {
		return passages
	}

	preferred, _ := u.after.Preferred()
	for _, v := range u.after.Versions {
		p := passage{Version: v, when: " when it is written as " + v.Name}
		earlier, _ := u.before.Version(v.Name)
		switch {
		case v.Name == listed, v.Storage:
			continue
		case v.Name == declared, v.Name == preferred.Name && !same.Served: // writers have no other choice
		case u.before.Webhook && v.Served:
			p.isUnused = !earlier.Served
		case u.before.Webhook:
			continue
		case v.Served && earlier.Served:
			p.earlier = &earlier
		case u.isStored(v.Name):
			p.earlier, p.when = &earlier, " if it is still stored as "+v.Name
		case v.Served:
			p.isUnused = true
		default:
			continue
		}
		passages = append(passages, p)
	}
	isUnused := func(p passage) bool { return p.isUnused }
	unused := slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return !isUnused(p) })
	return append(slices.DeleteFunc(passages, isUnused), unused...)
}
