package input

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Show renders the objects attribute. shown is its prior value, which was rendered from the
// previous objects. Those are needed only to tell whether a masked value has changed.
func (b *Bundle) Show(previous func() map[ident.Key]*Object, shown map[string]string) map[string]string {
	objects := make(map[string]string, len(b.Objects))
	for _, o := range b.Objects {
		key := o.Key.String()
		if o.WriteOnly {
			objects[key] = WriteOnlyStub(o.Key, o.Version, b.source.WriteOnlyVersion)
			continue
		}
		var was *Object
		if isMissing := len(shown) > 0 && shown[key] == ""; isMissing || diff.HasMask(shown[key]) {
			was = previous()[o.Key]
		}
		objects[key] = o.show(was, shown[key])
	}
	return objects
}

// ShowAgain renders an object that has not changed since it was rendered as shown.
func (o *Object) ShowAgain(shown string) string { return o.View.Show(o.Display(), o.Display(), shown) }

// ShowLive renders what diff.Project returned for the object, which was last rendered as shown.
func (o *Object) ShowLive(projected map[string]any, shown string) string {
	if o.display != nil {
		projected = fieldpath.Map(o.displayOfLive(projected, o.Content, o.display))
	}
	return o.View.ShowLive(projected, o.Display(), shown)
}

// ByKey returns the bundle's objects.
func (b *Bundle) ByKey() map[ident.Key]*Object {
	objects := make(map[ident.Key]*Object, len(b.Objects))
	for _, o := range b.Objects {
		objects[o.Key] = o
	}
	return objects
}

const (
	writeOnlyField = "(write-only)"
	versionPrefix  = "version "
)

// Stub shows an object by its name alone.
func Stub(key ident.Key, version string) string { return stub(key, version, map[string]any{}) }

// WriteOnlyStub shows a write-only object: its name, and the version of the body that it is from.
func WriteOnlyStub(key ident.Key, version string, bodyVersion *string) string {
	text := "not shown"
	if bodyVersion != nil {
		text = versionPrefix + *bodyVersion
	}
	return stub(key, version, map[string]any{writeOnlyField: text})
}

func stub(key ident.Key, version string, object map[string]any) string {
	meta := map[string]any{"name": key.Name}
	if key.Namespace != "" {
		meta["namespace"] = key.Namespace
	}
	object["apiVersion"] = strings.TrimPrefix(key.Group+"/"+version, "/")
	object["kind"], object["metadata"] = key.Kind, meta
	text, _ := json.Marshal(object) // maps of strings cannot fail
	return diff.Printable(string(text))
}

// Recalled holds the facts of an inventory entry that can be read from a value of the objects attribute.
type Recalled struct {
	Version     string
	WriteOnly   bool
	BodyVersion *string
}

// Recall reads a value of the objects attribute, for a state whose private part is missing or lacks these facts.
func Recall(shown string) Recalled {
	var object map[string]any
	_ = json.Unmarshal([]byte(shown), &object) // without a version, the cluster's preferred one serves
	recalled := Recalled{WriteOnly: object[writeOnlyField] != nil}
	_, recalled.Version = ident.SplitAPIVersion(fieldpath.Text(object, "apiVersion"))
	if version, found := strings.CutPrefix(fieldpath.Text(object, writeOnlyField), versionPrefix); found {
		recalled.BodyVersion = &version
	}
	return recalled
}
