package rawprovider

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	patchType = "kubeyaml_patch"

	restoreOnDestroy = "restore"
	keepOnDestroy    = "keep"
	// longestPatchName leaves room for a prefix in the 128 bytes of a field manager's name.
	longestPatchName = 100
)

var patchResource = resource{
	block:       patchSchema,
	validate:    validatePatch,
	plan:        planPatch,
	planDestroy: planPatchDestroy,
	apply:       applyPatch,
	read:        refreshPatch,
	importID: func(*call, *provider, string) (instance, error) {
		return instance{}, errors.New("a kubeyaml_patch cannot be imported, since the cluster does not have " +
			"the earlier values; apply it instead, which leaves alone a field that has its value already")
	},
	move: func(sourceType string, _ []byte) (instance, error) {
		return instance{}, errors.New("a " + sourceType + " cannot be moved to a kubeyaml_patch; " +
			"take it out of the state with a removed block, and apply the patch")
	},
	upgrade: upgradePatch,
}

var patchSchema = block{
	version: 1,
	doc:     "Changes fields of Kubernetes objects that others own, and puts the earlier values back on destroy.",
	attributes: []attribute{
		{"name", tftypes.String, required, nil,
			"Up to 100 bytes of text that no other patch of the same objects has. " +
				"The field manager is `kubeyaml-patch/v1/NAME`. It changes in place."},
		{"yaml_body", tftypes.String, required | sensitive, nil,
			"Partial YAML or JSON documents: each has `apiVersion`, `kind`, `metadata.name` and the fields to set."},
		varsAttribute,
		{"namespace", tftypes.String, optional, "default",
			"The namespace of namespaced objects that name none."},
		{"remove_fields", stringListMap, optional, nil,
			"Field paths by pattern. These fields and list entries are removed from the objects of `yaml_body`."},
		{"on_destroy", tftypes.String, optional, restoreOnDestroy,
			"What a destroy does with the fields: `restore` their earlier values, or `keep` them as patched."},
		{"force_conflicts", tftypes.Bool, optional, true,
			"Take fields from other managers, which the plan names. `false` makes that an error. " +
				"A field of a bundle or of another patch is never taken."},
		{"force_destroy", tftypes.Bool, optional, false,
			"Allow a write that takes a volume from its claim or has it erased, scales away a bundle's claim, " +
				"or leaves an object to the garbage collector. The plan then only warns."},
		{"allow_field_loss", stringList, optional, nil,
			"Patterns of CRDs whose new schema may drop values that existing objects hold. The plan then only warns."},
		{"wait", tftypes.Bool, optional, true,
			"Wait until the patched objects are ready. A destroy does not wait."},
		{"sensitive_fields", stringListMap, optional, nil,
			"Field paths by pattern. These fields are masked like a Secret's values, " +
				"and so are their earlier values. " +
				"A new path is an error unless `yaml_body` sets its field or `remove_fields` names it."},
		{"show_full", stringList, optional, nil,
			"Patterns of objects that a plan shows with no digests, and with what only looks like a credential. " +
				"A Secret's values and `sensitive_fields` stay masked."},

		{"status", tftypes.String, computed, nil,
			"`applied`, or `incomplete` if the next apply has work to finish or drift to repair."},
		{"objects", stringMap, computed, nil,
			"Each document's JSON by its key, for review: secrets masked, and text over 4 KiB shortened to a digest."},
		{"earlier_values", tftypes.String, computed | sensitive, nil,
			"The provider's record of the values that the patch has replaced, from which it restores them."},
	},
	blocks: []block{waitForBlock, timeoutsBlock("create", "update", "delete")},
}

// readPatch treats the arguments that a patch shares with a bundle just as readBundle does.
func readPatch(v values) (patch.Config, error) {
	a := &arguments{values: patchSchema.withDefaults(v)}
	shared, err := readBundle(a.values)
	config := patch.Config{
		Source:         shared.Source,
		Name:           shared.Name,
		Remove:         a.removals(),
		KeepOnDestroy:  a.text("on_destroy") == keepOnDestroy,
		ForceConflicts: shared.ForceConflicts,
		ForceDestroy:   shared.ForceDestroy,
		AllowFieldLoss: shared.AllowFieldLoss,
		Wait:           shared.Wait,
		WaitFor:        shared.WaitFor,
		Timeouts:       shared.Timeouts,
	}
	config.Source.Removed = config.Remove
	if a.isSet("on_destroy") && !slices.Contains([]string{restoreOnDestroy, keepOnDestroy}, a.text("on_destroy")) {
		a.failf("on_destroy", `%q is neither "restore" nor "keep"`, a.text("on_destroy"))
	}
	if len(config.Name) > longestPatchName || len(validation.ValidateFieldManager(config.Name, nil)) > 0 {
		a.failf("name", "it must be at most %d bytes of printable characters", longestPatchName)
	}
	return config, errors.Join(err, a.err())
}

func (a *arguments) removals() input.Fields {
	rules := a.fields("remove_fields")
	for _, rule := range rules {
		for _, path := range rule.Paths {
			a.check(report.Argument{Name: "remove_fields"}, patch.CheckRemoval(fieldpath.MustParse(path)))
		}
	}
	return rules
}

func validatePatch(config values, _ bool) error {
	_, err := readPatch(config)
	return err
}
