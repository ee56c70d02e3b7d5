package ready

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// AfterEdit corrects the status of an object for what its operator has made of the write that left it as written.
func AfterEdit(status Status, written api.Observation, object map[string]any) Status {
	edit := written.Edit
	if edit == nil {
		return status
	}
	if refused := refusedFields(written, object); len(refused) > 0 {
		const few = 5
		return Status{Failed: true, Refused: true, Reason: fmt.Sprintf(
			"its operator has refused the change of %s, and put the earlier value back; its events or its log say why",
			report.FirstFew(refused, few))}
	}
	hasNewSpec := written.Meta.Generation > api.MetaOf(edit.Earlier).Generation
	hasOldStatus := lastWrite(object, "status") != "" && reflect.DeepEqual(object["status"], edit.Earlier["status"])
	if status.Ready() && status.Doubt == NoDoubt && hasNewSpec && hasOldStatus && !namesGeneration(object) {
		status.Doubt = OldStatus
	}
	return status
}

// everyField keeps the keys of all list entries out of a message, since any of them may be masked.
var everyField = []fieldpath.Path{{}}

// refusedFields names the fields that the write has changed, and that another manager has changed back since.
// To respell a value or add to it is no refusal, and neither is an autoscaler's work.
func refusedFields(written api.Observation, object map[string]any) (names []string) {
	edit := written.Edit
	isOthers := func(entry metav1.ManagedFieldsEntry) bool { return !fieldset.AppliedBy(entry, edit.Manager) }
	isOursOrScaled := func(entry metav1.ManagedFieldsEntry) bool { return !isOthers(entry) || entry.Subresource != "" }
	sent := fieldset.Of(slices.DeleteFunc(slices.Clone(written.Meta.ManagedFields), isOthers)...)
	taken := fieldset.Of(slices.DeleteFunc(fieldset.Entries(object), isOursOrScaled)...)
	stillOurs, _ := fieldset.Split(object, edit.Manager)
	for _, place := range sent.Values() {
		if stillOurs.HasItself(place) || !taken.Has(place) || place[:1].Name() == "metadata" {
			continue
		}
		now := place.Value(object)
		isBack := now != nil && reflect.DeepEqual(now, place.Value(edit.Earlier))
		if isBack && !fieldpath.Includes(now, place.Value(edit.Sent), isRespelledAs) {
			names = append(names, place.Concealing(everyField).String())
		}
	}
	return names
}

// isRespelledAs allows for an operator that writes a whole object back through types of its own.
func isRespelledAs(stored, sent any) bool {
	a, b := fmt.Sprint(stored), fmt.Sprint(sent)
	durationA, errA := time.ParseDuration(a)
	durationB, errB := time.ParseDuration(b)
	isSameDuration := errA == nil && errB == nil && durationA == durationB
	return isCopiedAs(scalar(stored), sent) || strings.EqualFold(a, b) || isSameDuration
}

// namesGeneration reports whether an object's status says which spec it is about.
func namesGeneration(object map[string]any) bool {
	return len(fieldpath.MustParse("observedGeneration").FindAnywhere(object["status"])) > 0
}
