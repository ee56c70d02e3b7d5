package bundle

import (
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

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
)

// keyedKinds holds the groups that have merge keys outside metadata and status.
// client-go's whole scheme would add a third to the binary, which Terraform hashes on every command.
var keyedKinds = sync.OnceValue(func() *runtime.Scheme {
	kinds := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, admissionregistrationv1.AddToScheme, storagev1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(kinds))
	return kinds
})

func mergeKeysOf(object map[string]any) strategicpatch.LookupPatchMeta {
	// The merge keys of a kind are the same in all its versions.
	typed, err := keyedKinds().New(ident.Of(object).GroupKind().WithVersion("v1"))
	if err != nil {
		typed = &metav1.PartialObjectMetadata{}
	}
	return lenient{strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()}}
}

// lenient takes a field that the Go types lack, such as one of a newer Kubernetes, to have no merge key.
type lenient struct{ strategicpatch.LookupPatchMeta }

func (l lenient) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return orNoKeys(l.LookupPatchMeta.LookupPatchMetadataForStruct(key))
}

func (l lenient) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return orNoKeys(l.LookupPatchMeta.LookupPatchMetadataForSlice(key))
}

func orNoKeys(below strategicpatch.LookupPatchMeta, meta strategicpatch.PatchMeta, err error) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if err != nil {
		below, meta = strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[struct{}]()}, strategicpatch.PatchMeta{}
	}
	return lenient{below}, meta, nil
}
