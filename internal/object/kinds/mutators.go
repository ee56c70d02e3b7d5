package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// MutationRules holds the kinds that change others' objects before those are validated,
// and the path to the rules that say which. A rule has apiGroups and resources.
var MutationRules = map[schema.GroupKind]fieldpath.Path{
	// An operator's defaulting webhook may fill in what its CRD requires.
	MutatingWebhook: fieldpath.MustParse("webhooks[*].rules[*]"),
	// The same, written in CEL.
	{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"}: fieldpath.MustParse(
		"spec.matchConstraints.resourceRules[*]"),
}
