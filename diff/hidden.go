package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

const (
	// maskOfLiveValue has no revision, since it stands for nothing that is declared.
	maskOfLiveValue = maskPrefix + ", changed in the cluster)"
	// plainMask is in the text that a digest is made of, so that the digest tells nothing of a credential.
	plainMask = "(sensitive)"

	textDigestPrefix = "(text of "
	// One of these joins a digest to the mask that has its revision. The second says that the rules alone
	// do not find all that is masked in the text.
	withCredential = " with "
	withCopy       = " with a copy of "
)

var (
	anyMask      = regexp.MustCompile(regexp.QuoteMeta(maskPrefix) + `(?: (\d+))?(?:, changed in the cluster)?\)`)
	maskedDigest = regexp.MustCompile(`(\(text of \d+ bytes, sha256 \w+\))(` + withCopy + `|` + withCredential + `)` +
		anyMask.String())
)

// WithoutRevisions makes all the masks in a rendering, or in one of its values, "(sensitive)". It drops those
// that follow a digest.
func WithoutRevisions(shown string) string {
	if !HasMask(shown) {
		return shown
	}
	return anyMask.ReplaceAllString(maskedDigest.ReplaceAllString(shown, "$1"), plainMask)
}

// revisionOf returns the revision in a value of a rendering, or 0.
func revisionOf(stored string) int {
	for _, mask := range anyMask.FindAllStringSubmatch(stored, -1) {
		if revision, err := strconv.Atoi(mask[1]); err == nil {
			return revision
		}
	}
	return 0
}

// hidden is a scalar whose credentials are masked.
type hidden struct {
	secret.Credential
	revision int
	// isKept is true if only the earlier rendering tells that some of it is masked.
	isKept bool
	// digest is what that rendering has for a long text, if the spans that it was made with are no longer known.
	digest string
	// masks has one for each span of a live value that differs from the declared one.
	masks []string
}

// keeping adds the masks that an earlier rendering of the same scalar has.
func (h hidden) keeping(stored string) hidden {
	h.revision = revisionOf(stored)
	spans := h.Spans
	if match := maskedDigest.FindStringSubmatch(stored); match != nil {
		isOurs := !strings.Contains(stored, "changed in the cluster")
		if isOurs && match[2] == withCopy && match[1] != digest("text", h.Masked(plainMask)) {
			h.Credential, h.digest, h.isKept = h.Whole(), match[1], true
		}
		return h
	}
	readable := anyMask.Split(stored, -1)
	if !strings.Contains(stored, maskOfLiveValue) && !slices.Equal(readable, h.Readable()) {
		h.Credential = h.With(secret.Between(readable, h.Text())...)
	}
	h.isKept = !slices.Equal(spans, h.Spans)
	return h
}

func (h hidden) unchangedFrom(was hidden) hidden {
	h.Credential, h.digest = h.With(was.Spans...), was.digest
	return h
}

// editedFrom adds the known values that are still there.
func (h hidden) editedFrom(was hidden, known *secret.Index) hidden {
	h.Credential = h.With(known.Find(h.Text())...)
	if was.hidesUnknownPart() {
		h.Credential = h.Whole()
	}
	return h
}

// hidesUnknownPart reports whether a long text is masked whole, since it is not known where its credential is.
func (h hidden) hidesUnknownPart() bool {
	return h.isKept && len(h.Spans) == 1 && h.Spans[0].End-h.Spans[0].Start > longText
}

// driftedFrom masks a live value where the declared one is masked, and says which of its credentials differ.
func (h hidden) driftedFrom(declared hidden, known *secret.Index) hidden {
	h.Credential = h.With(known.Find(h.Text())...)
	if !slices.Equal(h.Readable(), declared.Readable()) {
		inPlace := secret.Between(declared.Readable(), h.Text())
		switch {
		case inPlace == nil && declared.isKept: // The next plan has only this rendering to learn the mask from.
			h.Credential = h.Whole()
		case declared.IsCopy, len(h.Spans) < len(declared.Spans):
			h.Credential = h.With(inPlace...)
		}
	}
	h.revision, h.masks = max(declared.revision, 1), nil
	changed := fmt.Sprintf(maskDrift, h.revision)
	if len(h.Spans) > len(declared.Spans) && !declared.isKept {
		changed = maskOfLiveValue
	}
	values := declared.Values()
	for i, value := range h.Values() {
		if i < len(values) && value == values[i] {
			h.masks = append(h.masks, fmt.Sprintf(maskFormat, h.revision))
		} else {
			h.masks = append(h.masks, changed)
		}
	}
	return h
}

// maskedText is a string that needs no more shortening.
type maskedText string

func (h hidden) show(inFull bool) maskedText {
	unchanged := fmt.Sprintf(maskFormat, max(h.revision, 1))
	masks := h.masks
	if masks == nil {
		masks = slices.Repeat([]string{unchanged}, len(h.Spans))
	}
	plain := h.Masked(plainMask)
	switch {
	case inFull:
	case h.digest != "":
		return maskedText(h.digest + withCopy + unchanged)
	case len(plain) > longText:
		return h.showDigest(plain, masks, unchanged)
	}
	var text strings.Builder
	for i, part := range h.Readable() {
		text.WriteString(part)
		if i < len(masks) {
			text.WriteString(masks[i])
		}
	}
	return maskedText(text.String())
}

func (h hidden) showDigest(plain string, masks []string, unchanged string) maskedText {
	mask, joint := unchanged, withCredential
	if i := slices.IndexFunc(masks, func(mask string) bool { return mask != unchanged }); i >= 0 {
		mask = masks[i]
	}
	// The digest of a live text is not one to keep, so only a declared text is said to have a copy.
	if h.IsCopy && h.masks == nil {
		joint = withCopy
	}
	return maskedText(digest("text", plain) + joint + mask)
}
