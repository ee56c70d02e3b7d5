package loss

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Some writes make a controller delete. These functions take a whole object, as it is and as a write would leave it.

// ScaledAway is a claim that a StatefulSet's controller hands to a Pod, which it then deletes.
type ScaledAway struct{ Claim, Pod ident.Key }

// ScaleDown returns the claims that go, if they exist, under whenScaled: Delete.
func ScaleDown(live, next map[string]any) []ScaledAway {
	if fieldpath.Text(next, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete" {
		return nil
	}
	var claims []ScaledAway
	set := ident.Of(live)
	first, end := ordinalsOf(live)
	firstLeft, endLeft := ordinalsOf(next)
	for ordinal := first; ordinal < end; ordinal++ {
		if ordinal >= firstLeft && ordinal < endLeft {
			continue
		}
		pod := ident.Key{Kind: kinds.Pod.Kind, Namespace: set.Namespace, Name: fmt.Sprint(set.Name, "-", ordinal)}
		for _, template := range fieldpath.List(live, "spec", "volumeClaimTemplates") {
			name := fieldpath.Text(template, "metadata", "name") + "-" + pod.Name
			claim := ident.Key{Kind: kinds.PersistentVolumeClaim.Kind, Namespace: set.Namespace, Name: name}
			claims = append(claims, ScaledAway{claim, pod})
		}
	}
	return claims
}

func ordinalsOf(statefulSet map[string]any) (first, end int64) {
	first, _ = fieldpath.Get(statefulSet, "spec", "ordinals", "start").(int64)
	count, isSet := fieldpath.Get(statefulSet, "spec", "replicas").(int64)
	if !isSet {
		count = 1 // the server's default
	}
	return first, first + count
}

// TakesFromClaim reports whether a write points a bound PersistentVolume at another claim, which releases it.
// Without any claimRef, it is only bound again.
func TakesFromClaim(live, next map[string]any) bool {
	was, is := fieldpath.Map(live, "spec", "claimRef"), fieldpath.Map(next, "spec", "claimRef")
	hasOtherUID := fieldpath.Text(is, "uid") != "" && was["uid"] != is["uid"]
	isOther := was["namespace"] != is["namespace"] || was["name"] != is["name"] || hasOtherUID
	return fieldpath.Text(live, "status", "phase") == "Bound" && len(is) > 0 && isOther
}

// Reclaims reports whether a write has a PersistentVolume erased that was retained after its claim had gone.
func Reclaims(live, next map[string]any) bool {
	return fieldpath.Text(live, "status", "phase") == "Released" && !isReclaimed(live) && isReclaimed(next)
}

// OwnersInDoubt returns the ownerReferences that a write leaves, if it may be the cause that none of them exists.
// It cannot be where it only adds to those that the object has.
func OwnersInDoubt(live, next map[string]any) []metav1.OwnerReference {
	before, after := ownersOf(live), ownersOf(next)
	leaves := func(was metav1.OwnerReference) bool {
		return !slices.ContainsFunc(after, func(is metav1.OwnerReference) bool {
			return is.UID == was.UID && is.Name == was.Name && is.Kind == was.Kind && is.APIVersion == was.APIVersion
		})
	}
	if len(before) > 0 && !slices.ContainsFunc(before, leaves) {
		return nil
	}
	return after
}

func ownersOf(object map[string]any) []metav1.OwnerReference {
	return (&unstructured.Unstructured{Object: object}).GetOwnerReferences()
}
