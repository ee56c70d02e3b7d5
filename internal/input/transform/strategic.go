package transform

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// keyedKinds holds the groups that have merge keys outside metadata and status.
// client-go's whole scheme would add a third to the binary, which Terraform hashes on every command.
var keyedKinds = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		corev1.AddToScheme,
		appsv1.AddToScheme,
		batchv1.AddToScheme,
		admissionregistrationv1.AddToScheme,
		storagev1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(scheme))
	return scheme
})

// strategicMerge is the library's, except for ports.
// The library merges those by number alone, and would take 53/UDP for 53/TCP.
func strategicMerge(object, patch map[string]any) (map[string]any, error) {
	object, patch = runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(patch)
	protocols, ambiguous := map[int64]string{}, map[int64]bool{}
	eachPort(object, func(port map[string]any, key string) {
		number, _ := port[key].(int64)
		protocols[number] = cmp.Or(protocols[number], protocolOf(port))
		ambiguous[number] = ambiguous[number] || protocols[number] != protocolOf(port)
	})
	numbers := map[string]int64{}
	eachPort([]any{object, patch}, func(port map[string]any, key string) {
		if number, isNumber := port[key].(int64); isNumber && ambiguous[number] {
			both := fmt.Sprintf("%d/%s", number, protocolOf(port))
			port[key], numbers[both] = both, number
		}
	})
	patched, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object, patch, mergeKeysOf(object))
	eachPort(map[string]any(patched), func(port map[string]any, key string) {
		if number, replaced := numbers[fieldpath.Text(port, key)]; replaced {
			port[key] = number
		}
	})
	return patched, err
}

func protocolOf(port map[string]any) string {
	return cmp.Or(fieldpath.Text(port, "protocol"), kinds.DefaultProtocol)
}

// eachPort calls f with every port of a Service or a container, and the field that holds its number.
func eachPort(root any, f func(port map[string]any, key string)) {
	fieldpath.Walk(root, func(_ fieldpath.Path, value any) {
		for _, port := range fieldpath.List(value, "ports") {
			for _, key := range []string{"port", "containerPort"} {
				if fieldpath.Get(port, key) != nil {
					f(fieldpath.Map(port), key)
				}
			}
		}
	})
}

func mergeKeysOf(object map[string]any) strategicpatch.LookupPatchMeta {
	// The merge keys of a kind are the same in all its versions.
	typed, err := keyedKinds().New(ident.Of(object).GroupKind().WithVersion("v1"))
	if err != nil {
		typed = &metav1.PartialObjectMetadata{}
	}
	return lenient{strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()}}
}

type lookup = strategicpatch.LookupPatchMeta

// lenient takes a field that the Go types lack, such as one of a newer Kubernetes, to have no merge key.
type lenient struct{ lookup }

func (l lenient) LookupPatchMetadataForStruct(key string) (lookup, strategicpatch.PatchMeta, error) {
	return orNoKeys(l.lookup.LookupPatchMetadataForStruct(key))
}

func (l lenient) LookupPatchMetadataForSlice(key string) (lookup, strategicpatch.PatchMeta, error) {
	return orNoKeys(l.lookup.LookupPatchMetadataForSlice(key))
}

func orNoKeys(below lookup, meta strategicpatch.PatchMeta, err error) (lookup, strategicpatch.PatchMeta, error) {
	if err != nil {
		below, meta = strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[struct{}]()}, strategicpatch.PatchMeta{}
	}
	return lenient{below}, meta, nil
}
