// Package patch decides what a kubeyaml_patch does to objects that others own, and how that is undone. It is pure.
package patch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Config holds the arguments of a kubeyaml_patch, with defaults filled in.
type Config struct {
	// Source has a Body, a Namespace, Vars and the arguments of masking, and nothing else.
	Source         input.Source
	Name           string
	Remove         input.Fields
	KeepOnDestroy  bool
	ForceConflicts bool
	ForceDestroy   bool
	AllowFieldLoss ident.Patterns
	Wait           bool
	WaitFor        []input.WaitFor
	Timeouts       input.Timeouts
}

// Manager returns the name of the patch's field manager.
func (c Config) Manager() string { return kinds.PatchManagerPrefix + c.Name }

// Build reads the body. Its objects have only the fields that are written.
func (c Config) Build() (*input.Bundle, error) {
	c.Source.Partial = true
	return input.Build(c.Source)
}

// Check refuses what would silently do nothing, or contradicts itself.
func (c Config) Check(b *input.Bundle) (warnings []*report.Problem, err error) {
	var keys []ident.Key
	var faults []*report.Problem
	for _, o := range b.Objects {
		keys = append(keys, o.Key.In(c.Source.Namespace))
		faults = append(faults, c.checkDocument(o)...)
	}
	for _, o := range b.LeftOut {
		faults = append(faults, badPatch.Errorf("%s: a patch cannot make an object a hook; remove that annotation", o))
	}
	for _, rule := range c.Remove {
		if !slices.ContainsFunc(keys, rule.Target.Matches) {
			faults = append(faults, noDocument.Errorf("%q in remove_fields matches no document of yaml_body",
				rule.Target))
		}
	}
	warnings, err = b.CheckPatterns(input.Config{Source: c.Source, WaitFor: c.WaitFor}, keys, nil)
	return slices.Concat(b.Warnings, warnings), errors.Join(err, report.Join(faults))
}

func (c Config) checkDocument(o *input.Object) (faults []*report.Problem) {
	written := o.Written
	if len(fieldpath.Map(written, "status")) > 0 {
		faults = append(faults, badPatch.Errorf("%s: a patch cannot write status; remove it", o))
	}
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: written}) {
		if leaf.Value != nil || leaf.Path[len(leaf.Path)-1].Name == "creationTimestamp" || !o.IsKnown() {
			continue
		}
		field := leaf.Path.ByName(written).String()
		if o.HasSecrets { // Malformed YAML can turn the end of a secret into a key.
			field = "a field under " + leaf.Path[0].Name
		}
		faults = append(faults, badPatch.Errorf("%s: %s is null; give it a value, or name it in remove_fields",
			o, field))
	}
	for _, path := range c.removals(o.Key) {
		if len(path.Find(o.Content)) > 0 {
			faults = append(faults, badPatch.Errorf("%s: %s is set here, and is also in remove_fields; choose one",
				o, path))
		}
	}
	return faults
}

// removals returns the paths of remove_fields for an object.
func (c Config) removals(key ident.Key) []fieldpath.Path {
	return c.Remove.AsStored(key.In(c.Source.Namespace))
}

// serversOwn stands for the fields that no write removes.
var serversOwn = map[string]any{"metadata": map[string]any{
	"uid": "", "resourceVersion": "", "generation": "", "creationTimestamp": "", "managedFields": "",
}}

// CheckRemoval refuses a path of remove_fields that could never be applied, or never settle.
func CheckRemoval(path fieldpath.Path) error {
	isByPosition := slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.Kind == fieldpath.Index })
	isServersOwn := path[0].Name == "status" || len(path[:min(2, len(path))].Find(serversOwn)) > 0
	switch {
	case ident.CoversIdentity(path):
		return fmt.Errorf("%q covers what names the object, which cannot be removed", path)
	case isServersOwn:
		return fmt.Errorf("%q is written by the cluster, and cannot be removed", path)
	case isByPosition:
		return fmt.Errorf("%q picks a list entry by its position, which another entry may take; "+
			"pick it by a field, as in [name=app], or write the whole list in yaml_body", path)
	default:
		return nil
	}
}
